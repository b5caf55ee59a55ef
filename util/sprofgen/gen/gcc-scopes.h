/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program as GCC sees it when it loads a profile: one translation unit at a time, before it
 * clones, splits, unrolls or vectorizes functions, or inlines across units. The program's DWARF
 * tables are rewritten to that view, so that attribution by line needs to know little about GCC.
 */
#ifndef __SPROFGEN_GEN_GCC_SCOPES_H
#define __SPROFGEN_GEN_GCC_SCOPES_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/program/program.h"

/* An inlined instance whose entries count as calls of the out-of-line function. */
struct sp_outlined_scope {
	u32 scope, caller;
	u64 weight; /* of its entries */
};

/**
 * struct sp_gcc_copy - Which copy of its source location a line range is.
 * @id: The counts of line ranges with different IDs are summed.
 * @multiplicity: Number of source iterations that one execution performs; at least 1.
 * @is_loop_copy: Unrolling, peeling, versioning or vectorization produced it.
 */
struct sp_gcc_copy {
	u32 id;
	u8 multiplicity;
	bool is_loop_copy;
};

/**
 * struct sp_gcc_scopes - The view, and what it adds to the program's tables.
 * @version: Input: the file version, which determines the GCC releases that read the file.
 * @release: Input: the major version of the GCC that built the binary, or 0 for another compiler.
 * @keep_all_statements: Input: keep those of split and recursively inlined functions too. A
 *	conversion reads only sampled code, so it can miss a split that the whole binary has.
 * @program: The rewritten program. Not owned.
 * @copies: By line range.
 * @outlined: The instances that GCC looks up under the function's own name.
 * @emit_outlined: By name: the counts of inlined instances are also added to the function.
 * @files: Maps a function name to the base name of its source file.
 * @nr_ambiguous_names: Number of names under which GCC cannot distinguish several functions.
 * @unlocated_scopes: By scope: it is an inlined instance whose declaration line is unknown.
 */
struct sp_gcc_scopes {
	unsigned int version, release;
	bool keep_all_statements;

	struct sp_program *program;
	struct sp_gcc_copy *copies;
	DECLARE_VEC(struct sp_outlined_scope) outlined;
	bool *emit_outlined;
	struct sp_map files;
	u32 nr_ambiguous_names;
	bool *unlocated_scopes;
};

/* Rewrite the DWARF tables of @program, which must have been loaded with lines and origins. */
void sp_gcc_scopes__rewrite_program(struct sp_gcc_scopes *gcc, struct sp_program *program);
void sp_gcc_scopes__exit(struct sp_gcc_scopes *gcc);

/* Return whether a branch to the start of a function is a call, and not a loop's back edge. */
bool sp_gcc_scopes__is_call(const struct sp_gcc_scopes *gcc, const struct sp_branch_range *range);
/* Return whether the profile records the target of the call that ends @range. */
bool sp_gcc_scopes__has_target(const struct sp_gcc_scopes *gcc,
			       const struct sp_branch_range *range);

#endif /* __SPROFGEN_GEN_GCC_SCOPES_H */
