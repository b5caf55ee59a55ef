/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a binary shows of its functions as the compiler saw them when it loaded a profile: their
 * names, their lines or probe checksums, and their calls. All instances of a function, inlined or
 * not, are combined. Discriminators are ignored, since they vary with optimization.
 */
#ifndef __SPROFGEN_ANALYSIS_BINARY_OUTLINE_H
#define __SPROFGEN_ANALYSIS_BINARY_OUTLINE_H

#include "util/sprofgen/program/program.h"

/* The callee of an indirect call, or of a call that leaves the binary. */
#define SP_UNKNOWN_CALLEE UINT32_MAX
/* Stands for all lines of a function in sp_binary_outline__has_call(). */
#define SP_ANY_LINE UINT32_MAX

/**
 * struct sp_binary_outline - The functions of a binary.
 * @program: The whole program. Names are ids in its string pool.
 * @for_gcc: Names are compared as GCC does, and not as LLVM does.
 * @functions: A root for each function, with an empty record for each fact about it. Only the
 *             functions below interpret their locations.
 * @canonical_names: By name: the result of sp_binary_outline__get_canonical_name(), or 0.
 * @has_body: By name: the function has an instance that is not inlined.
 */
struct sp_binary_outline {
	struct sp_program *program;
	bool for_gcc;
	struct sp_profile functions;
	DECLARE_VEC(u32) canonical_names;
	DECLARE_VEC(bool) has_body;
};

/* @program must have been loaded with all its functions selected. */
void sp_binary_outline__init(struct sp_binary_outline *outline, struct sp_program *program,
			     bool for_gcc);
void sp_binary_outline__exit(struct sp_binary_outline *outline);
/*
 * Records that the scope @callee was inlined in the scope @caller, which is no longer its parent.
 */
void sp_binary_outline__add_inlined_call(struct sp_binary_outline *outline, u32 caller, u32 callee);

/* Returns the length of @name without the suffixes that the compiler adds after profile loading. */
size_t sp_binary_outline__get_canonical_len(const struct sp_binary_outline *outline,
					    const char *name);
/* Returns the id of @name, a string of the program, without those suffixes. */
u32 sp_binary_outline__get_canonical_name(struct sp_binary_outline *outline, u32 name);

/* In the following, @function and @callee are canonical names. */
static inline bool sp_binary_outline__has_function(const struct sp_binary_outline *outline,
						   u32 function)
{
	return function < outline->functions.roots.nr && outline->functions.roots.v[function];
}

static inline bool sp_binary_outline__has_body(const struct sp_binary_outline *outline,
					       u32 function)
{
	return function < outline->has_body.nr && outline->has_body.v[function];
}

bool sp_binary_outline__has_checksum(struct sp_binary_outline *outline, u32 function, u64 checksum);
/* @line is a line offset or, if the program is by probes, the index of a call probe. */
bool sp_binary_outline__has_line(struct sp_binary_outline *outline, u32 function, u32 line);
/* @callee is 0 for any call, whether inlined or not. */
bool sp_binary_outline__has_call(struct sp_binary_outline *outline, u32 function, u32 line,
				 u32 callee);
/* Returns the next known callee at @line of @function, or 0. @position must start as 0. */
u32 sp_binary_outline__next_callee(const struct sp_binary_outline *outline, u32 function, u32 line,
				   u32 *position);

#endif /* __SPROFGEN_ANALYSIS_BINARY_OUTLINE_H */
