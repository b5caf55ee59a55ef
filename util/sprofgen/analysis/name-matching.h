/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the function of a binary that each name of a profile stands for.
 *
 * Some parts of a name change although the function does not: the .__uniq. suffix of a static
 * function is a hash of its source path, and a Rust symbol has a hash of its crate's metadata. The
 * name without these parts is its stem.
 */
#ifndef __SPROFGEN_ANALYSIS_NAME_MATCHING_H
#define __SPROFGEN_ANALYSIS_NAME_MATCHING_H

#include "util/sprofgen/analysis/code-changes.h"

#define SP_UNIQUE_SUFFIX ".__uniq."

enum sp_name_match {
	SP_MATCH_NONE,
	SP_MATCH_EXACT,
	SP_MATCH_STEM,
	SP_MATCH_AMBIGUOUS, /* several functions have its stem, and nothing distinguishes them */
};

/*
 * Fills in @comparison->binary_names. Returns an enum sp_name_match for each name of the profile,
 * in an array that the caller frees.
 */
u8 *sp_match_names(struct sp_code_comparison *comparison);

/* Sets @stem to the stem of the first @len bytes of @name, without a terminator. */
void sp_get_name_stem(struct sp_buffer *stem, const char *name, size_t len);

#endif /* __SPROFGEN_ANALYSIS_NAME_MATCHING_H */
