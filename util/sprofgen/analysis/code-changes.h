/* SPDX-License-Identifier: GPL-2.0 */
/* Decides whether a function of a binary is still the code that its profile describes. */
#ifndef __SPROFGEN_ANALYSIS_CODE_CHANGES_H
#define __SPROFGEN_ANALYSIS_CODE_CHANGES_H

#include "util/sprofgen/analysis/binary-outline.h"
#include "util/sprofgen/profile/function-index.h"

/* The result of sp_code_comparison__find_changed_line() for a function that has not changed. */
#define SP_NO_CHANGED_LINE UINT32_MAX

/**
 * struct sp_code_comparison - A profile and a binary.
 * @index: The functions of the profile.
 * @outline: The functions of the binary.
 * @binary_names: By name in the profile: the function in the binary, or 0 if it is not known.
 * @evidence: Scratch space, by line offset.
 * @lines: Scratch space: the offsets that are set in @evidence.
 */
struct sp_code_comparison {
	const struct sp_function_index *index;
	struct sp_binary_outline *outline;
	u32 *binary_names;
	DECLARE_VEC(u8) evidence;
	DECLARE_VEC(u32) lines;
};

void sp_code_comparison__init(struct sp_code_comparison *comparison,
			      const struct sp_function_index *index,
			      struct sp_binary_outline *outline);
void sp_code_comparison__exit(struct sp_code_comparison *comparison);

/*
 * For a profile by line: returns the first line offset from which the profile of @name does not
 * fit @function of the binary, or SP_NO_CHANGED_LINE.
 */
u32 sp_code_comparison__find_changed_line(struct sp_code_comparison *comparison, u32 name,
					  u32 function);
/* For a profile by probes: returns whether the instance @node has the checksum of @function. */
bool sp_code_comparison__has_same_checksum(struct sp_code_comparison *comparison, u32 node,
					   u32 function);
/* Returns whether the profile of @name fits @function, by either of these tests. */
bool sp_code_comparison__fits(struct sp_code_comparison *comparison, u32 name, u32 function);

/*
 * Code without a line has line 0, whose offset is negative and so wraps around. It changes whenever
 * the function moves in its file, and says nothing about the function itself.
 */
static inline bool sp_line_offset__is_wrapped(u32 line)
{
	return line >= 0x8000;
}

#endif /* __SPROFGEN_ANALYSIS_CODE_CHANGES_H */
