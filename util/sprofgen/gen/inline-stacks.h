/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An inline stack is a chain of inlined instances, from a function inwards, as probes or DWARF
 * describe it. All stacks are added before counting starts, so threads share the table.
 */
#ifndef __SPROFGEN_GEN_INLINE_STACKS_H
#define __SPROFGEN_GEN_INLINE_STACKS_H

#include "util/sprofgen/gen/config.h"
#include "util/sprofgen/gen/missing-frames.h"
#include "util/sprofgen/profile/profile.h"

/**
 * struct sp_inline_stack - A function, or an instance inlined in another stack.
 * @parent: The enclosing stack, or 0 for a function.
 * @name: Name of the innermost function.
 * @location: The call site in @parent, with @name as its callee.
 * @frame: The same location, with the name of @parent.
 * @depth: Number of ancestors.
 * @truncates_context: The call site of the outermost instance is unknown, so a context omits all
 *                     frames outside this stack.
 */
struct sp_inline_stack {
	u32 parent;
	u32 name;
	u32 location;
	u32 frame;
	u32 depth;
	bool truncates_context;
};

/* A location in an inline stack. @inline_stack is 0 for code without probes or lines. */
struct sp_inline_location {
	u32 inline_stack;
	u32 line, discriminator;
};

struct sp_inline_stacks {
	struct sp_profile *profile;  /* interns the locations */
	const struct sp_program *program;
	const struct sp_gen_config *config;
	/* Set by the caller of sp_inline_stacks__init(): locates the call or jump at @pc. */
	struct sp_inline_location (*locate)(const struct sp_inline_stacks *table, u32 pc);

	DECLARE_VEC(struct sp_inline_stack) stacks; /* from 1 */
	struct sp_index index;
	struct sp_inline_location *named;	  /* by named call */
	struct sp_tail_call_graph *tail_calls;  /* NULL unless tail calls are inferred */
};

void sp_inline_stacks__init(struct sp_inline_stacks *table, struct sp_profile *profile,
			    const struct sp_program *program, const struct sp_counts *counts,
			    const struct sp_gen_config *config);
void sp_inline_stacks__exit(struct sp_inline_stacks *table);

/* Return the stack of function @name if @parent is 0, or else of its instance in @parent. */
u32 sp_inline_stacks__findnew(struct sp_inline_stacks *table, u32 parent, u32 line,
			      u32 discriminator, u32 name);
/* Return the stack of an instance of @name whose call site is unknown. */
u32 sp_inline_stacks__findnew_orphan(struct sp_inline_stacks *table, u32 name);

#endif /* __SPROFGEN_GEN_INLINE_STACKS_H */
