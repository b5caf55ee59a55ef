/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the readers of stored profiles share: limits, errors, and building nodes.
 *
 * A reader pushes the records of a node on a stack, and adds them to the profile all at once when
 * the node ends. A location, inlinee or function that occurs twice is added up, as LLVM does.
 */
#ifndef __SPROFGEN_FORMAT_PROFILE_READER_H
#define __SPROFGEN_FORMAT_PROFILE_READER_H

#include "util/sprofgen/format/stored-profile.h"

/* In bytes, also after decompression. It keeps node ids below 2^31. */
#define SP_MAX_PROFILE_SIZE (4ULL << 30)
/* Of inlinees and of contexts. */
#define SP_MAX_PROFILE_DEPTH 16384
/* Locations, call targets and inlinees of one instance. */
#define SP_MAX_NODE_RECORDS (1U << 22)

/*
 * Locations below this discriminator, and a bound on the line, have fixed ids, which need no lookup
 * and are already in order.
 */
#define SP_NR_FIXED_DISCRIMINATORS 8

/**
 * struct sp_profile_reader - The state of reading one file.
 * @stored: The result.
 * @profile: &@stored->profile.
 * @nr_fixed_lines: The bound on the lines that have fixed ids.
 * @records: The records of the nodes that have not ended, outermost node first.
 * @in: For a binary format, the data that is being read.
 * @section: What @in contains, for messages.
 * @is_decompressed: Offsets in @in are relative to a decompressed section, not to the file.
 * @line_number: For the text format, the current line, from 1; otherwise 0.
 * @err: A negative errno after the first error.
 */
struct sp_profile_reader {
	struct sp_stored_profile *stored;
	struct sp_profile *profile;
	u32 nr_fixed_lines;
	struct sp_records records;
	struct sp_cursor in;
	const char *section;
	bool is_decompressed;
	size_t line_number;
	int err;
};

void sp_profile_reader__init(struct sp_profile_reader *reader, struct sp_stored_profile *stored,
			     struct sp_bytes bytes);
/* Reports a failure of @reader->in that has no message yet. Returns @reader->err. */
int sp_profile_reader__finish(struct sp_profile_reader *reader);

/*
 * Prints the position and the cause, unless an error was printed before, and fails @reader->in.
 * If @reader->in had already failed, that is printed as the cause. Returns 0.
 */
u32 sp_profile_reader__fail(struct sp_profile_reader *reader, const char *fmt, ...) __printf(2, 3);
/* Returns whether there has been no error, and reports a failure of @reader->in. */
bool sp_profile_reader__check(struct sp_profile_reader *reader);
/* Returns whether @depth, which is 1 for a function, is within the limit. Fails otherwise. */
bool sp_profile_reader__check_depth(struct sp_profile_reader *reader, size_t depth);

/* Returns the id of @name, or 0 if it is empty. */
u32 sp_profile_reader__intern_name(struct sp_profile_reader *reader, const char *name, size_t len);

static inline u32 sp_profile_reader__get_location(struct sp_profile_reader *reader, u32 line,
						  u32 discriminator, u32 callee)
{
	if (!callee && line < reader->nr_fixed_lines && discriminator < SP_NR_FIXED_DISCRIMINATORS)
		return 1 + line * SP_NR_FIXED_DISCRIMINATORS + discriminator;
	return sp_profile__findnew_location(reader->profile, line, discriminator, callee);
}

/* Pushes the count of a location or, if @callee is not 0, of a call target. */
static __always_inline void sp_profile_reader__push_count(struct sp_profile_reader *reader,
							  u32 line, u32 discriminator, u32 callee,
							  u64 count)
{
	sp_vec__push(&reader->records, {
					       .location = sp_profile_reader__get_location(
						       reader, line, discriminator, callee),
					       .has_count = true,
					       .count = count,
				       });
}

/* Pushes the record of a new inlinee of @parent, and returns the inlinee's node. */
u32 sp_profile_reader__push_inlinee(struct sp_profile_reader *reader, u32 parent, u32 line,
				    u32 discriminator, u32 name);
/* Returns the context that calls @name from a location in @parent, or the root if @parent is 0. */
u32 sp_profile_reader__findnew_context(struct sp_profile_reader *reader, u32 parent, u32 line,
				       u32 discriminator, u32 name);
/* Pops the records from index @first on into @node, and adds @total_samples to it. */
void sp_profile_reader__end_node(struct sp_profile_reader *reader, u32 node, size_t first,
				 u64 total_samples);
void sp_profile_reader__set_attributes(struct sp_profile_reader *reader, u32 node, u64 attributes);

/* The readers of each format. They read all of @reader->in. */
void sp_read_extbinary(struct sp_profile_reader *reader);
void sp_read_text(struct sp_profile_reader *reader);
void sp_read_gcov(struct sp_profile_reader *reader);

/* Returns whether the first line of @bytes that is not blank or a comment is a function header. */
bool sp_starts_with_text_header(struct sp_bytes bytes);

#endif /* __SPROFGEN_FORMAT_PROFILE_READER_H */
