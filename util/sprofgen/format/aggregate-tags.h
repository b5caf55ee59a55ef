/* SPDX-License-Identifier: GPL-2.0 */
/* Constants shared by the encoder and the decoder of an aggregate's body. None may change. */
#ifndef __SPROFGEN_FORMAT_AGGREGATE_TAGS_H
#define __SPROFGEN_FORMAT_AGGREGATE_TAGS_H

/* A reader skips an odd tag that is unknown, and rejects an even one. */
enum sp_tag {
	SP_TAG_MODE = 2,
	SP_TAG_EVENTS = 4,
	SP_TAG_BINARY = 6,
	SP_TAG_SAMPLE_STATS = 8,

	/* Within SP_TAG_BINARY. */
	SP_TAG_IDENTITY = 2,
	SP_TAG_TOTALS = 4,
	SP_TAG_RANGES = 6,
	SP_TAG_CONTEXTS = 8,
	SP_TAG_CONTEXT_COUNTS = 10,
	SP_TAG_IP_COUNTS = 12,
	SP_TAG_BRANCH_MISS_COUNTS = 14,
	SP_TAG_FIRST_TIMES = 15,
};

#define SP_MODE_PROFGEN_COMPAT 1

#define SP_BINARY_EXECUTABLE 1
#define SP_BINARY_UNVERIFIED 2

#define SP_TOTALS_CONTEXTS 1

/* Tables are stored by column, because similar numbers compress better together. */
enum {
	SP_COL_FROM,
	SP_COL_TO,
	SP_COL_START,
	SP_COL_FLAGS,
	SP_COL_RESIDUAL,
	SP_COL_MISPREDICTED,
	SP_RANGE_COLUMNS
};
enum {
	SP_COL_POP_COUNT,
	SP_COL_CALL,
	SP_CONTEXT_COLUMNS
};
enum {
	SP_COL_CONTEXT,
	SP_COL_LENGTH,
	SP_COL_ITEM,
	SP_COL_VALUE,
	SP_ENTRY_COLUMNS
};

#endif /* __SPROFGEN_FORMAT_AGGREGATE_TAGS_H */
