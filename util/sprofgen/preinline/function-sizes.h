/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The machine code size of each inlined instance of a function, without its own inlinees: the
 * estimate of what inlining it again will cost. llvm-profgen's counterpart is
 * BinarySizeContextTracker.
 */
#ifndef __SPROFGEN_PREINLINE_FUNCTION_SIZES_H
#define __SPROFGEN_PREINLINE_FUNCTION_SIZES_H

#include "util/sprofgen/profile/profile.h"
#include "util/sprofgen/program/program.h"

/* A trie of reversed contexts: each function, then the call sites that it was inlined through. */
struct sp_function_sizes {
	const struct sp_profile *profile;
	DECLARE_VEC(struct sp_size_node {
		u32 parent;
		struct sp_line_location frame;
		u32 bytes : 31;
		u32 has_size : 1;
		u32 first_child;
	}) nodes;
	struct sp_index index;
};

/*
 * Measures each function that contains a pc of @sampled: by its DWARF scopes if @use_dwarf, and
 * else by its probes. With -gline-tables-only, DWARF lacks the linkage names that probes have.
 */
void sp_function_sizes__init(struct sp_function_sizes *sizes, const struct sp_profile *profile,
			     const struct sp_program *program, const struct sp_pc_set *sampled,
			     bool use_dwarf);
void sp_function_sizes__exit(struct sp_function_sizes *sizes);

/*
 * Returns the size in bytes of the instance that matches most of @node's callers, or else of any.
 */
u32 sp_function_sizes__get(const struct sp_function_sizes *sizes, u32 node);

#endif /* __SPROFGEN_PREINLINE_FUNCTION_SIZES_H */
