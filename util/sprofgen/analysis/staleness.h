/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measures how much of a stored profile applies to a binary, like the statistics of LLVM's
 * SampleProfileMatcher. The compiler reaches an inlinee only through its caller, so the samples of
 * an inlinee are lost with those of the caller, and are charged to the caller.
 */
#ifndef __SPROFGEN_ANALYSIS_STALENESS_H
#define __SPROFGEN_ANALYSIS_STALENESS_H

#include "util/sprofgen/analysis/binary-outline.h"
#include "util/sprofgen/profile/function-index.h"

enum sp_stale_cause {
	SP_STALE_NONE,
	SP_STALE_REMOVED,
	SP_STALE_UNIQUE_SUFFIX,
	SP_STALE_RUST_HASH,
	SP_STALE_SUFFIX_FLAG, /* the file makes the compiler strip a suffix that its names have */
	SP_STALE_AMBIGUOUS,
	SP_STALE_SIGNATURE,
	SP_STALE_CHECKSUM,
	SP_STALE_NO_PROBES,
	SP_STALE_LINES,
	SP_STALE_INLINED, /* its samples still apply */
	SP_NR_STALE_CAUSES,
};

/**
 * struct sp_stale_function - The verdict on one name of the profile.
 * @cause: Why it is reported.
 * @binary_name: Its name in the string pool of the program, or 0 if there is none.
 * @changed_line: For a profile by line, the first offset that does not fit, or SP_NO_CHANGED_LINE.
 * @samples: The samples that do not apply because of it; for SP_STALE_INLINED, its own samples.
 */
struct sp_stale_function {
	enum sp_stale_cause cause;
	u32 binary_name;
	u32 changed_line;
	u64 samples;
};

/**
 * struct sp_staleness - The result of a check.
 * @index: The profile.
 * @functions: By name in the profile.
 * @reported: The names that have a cause as values, by descending @samples as keys. Those
 *            with SP_STALE_INLINED are last.
 * @matched_samples: The samples that apply, out of @index->samples.
 */
struct sp_staleness {
	const struct sp_function_index *index;
	struct sp_stale_function *functions;
	struct sp_entries reported;
	u64 matched_samples;
};

/* Unless @keeps_unique_suffixes, the compiler strips .__uniq. from the names that it looks up. */
void sp_staleness__init(struct sp_staleness *staleness, const struct sp_function_index *index,
			struct sp_binary_outline *outline, bool keeps_unique_suffixes);
void sp_staleness__exit(struct sp_staleness *staleness);

/* Returns whether the profile would apply under @function->binary_name. */
static inline bool sp_stale_function__is_renamable(const struct sp_stale_function *function)
{
	return function->cause == SP_STALE_UNIQUE_SUFFIX || function->cause == SP_STALE_RUST_HASH ||
	       function->cause == SP_STALE_SUFFIX_FLAG;
}

#endif /* __SPROFGEN_ANALYSIS_STALENESS_H */
