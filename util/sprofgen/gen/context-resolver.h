/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Resolution of a calling context and an inline stack to a profile node. The counterparts in
 * llvm-profgen are CSProfileGenerator::getContextNodeForLeafProbe() and getExpandedContext().
 *
 * The node's path consists of the inline stacks of all calls in progress, those of inferred tail
 * calls, and that of the code itself. Recursion is compressed and depth is limited again on this
 * expanded path. Without contexts, the path is only the inline stack of the code.
 */
#ifndef __SPROFGEN_GEN_CONTEXT_RESOLVER_H
#define __SPROFGEN_GEN_CONTEXT_RESOLVER_H

#include "util/sprofgen/gen/context-groups.h"
#include "util/sprofgen/gen/inline-stacks.h"

/* A call or tail call. It caches its last callee, because most calls have only one. */
struct sp_caller {
	u32 pc, inline_stack, frame, function;
	u32 callee, location; /* the name of that callee, and the call site with that name */
	u32 direct_callee;  /* a function that it reaches without a tail call */
};

/* The frames of the current context up to and including @call. */
struct sp_stack_level {
	u32 call;
	u32 caller;  /* of the last frame */
	u32 first, end;	/* in sp_context_resolver.frames */
	bool has_recursion;  /* some block of these frames repeats */
};

struct sp_context_resolver {
	const struct sp_inline_stacks *inline_stacks;
	struct sp_profile *profile;

	struct sp_cached_node {
		u32 generation, node;
	} *cached_nodes;	 /* by inline stack */
	struct sp_missing_frame_inferrer *inferrer;
	DECLARE_VEC(struct sp_caller) callers;  /* from 1 */
	struct sp_index caller_index;

	/* The current context. */
	u32 generation;
	DECLARE_VEC(struct sp_stack_level) levels;
	DECLARE_VEC(u32) frames, compressed;
	DECLARE_VEC(u32) callsites;   /* by frame: the call site that entered its function */
	/* The last node found, and its ancestors. */
	DECLARE_VEC(struct sp_path_node { u32 frame, node; }) path;
};

/* @profile is the profile of @stacks, or a shard of it. */
void sp_context_resolver__init(struct sp_context_resolver *resolver,
			       const struct sp_inline_stacks *stacks, struct sp_profile *profile);
void sp_context_resolver__exit(struct sp_context_resolver *resolver);

/* Make the calls of @group the current context. */
void sp_context_resolver__enter(struct sp_context_resolver *resolver,
				const struct sp_context_group *group);

/**
 * sp_context_resolver__resolve() - Find or create the node of an inline stack.
 * @resolver: Provides the current context.
 * @call: The pc of a call to append to that context, or SP_PC_NONE.
 * @stack: The inline stack.
 * @function: Name of the function that contains the code, for tail call inference.
 *
 * Return: The node, which is marked as sampled.
 */
u32 sp_context_resolver__resolve(struct sp_context_resolver *resolver, u32 call, u32 stack,
				 u32 function);

static __always_inline void
sp_context_resolver__prefetch(const struct sp_context_resolver *resolver, u32 stack)
{
	__builtin_prefetch(&resolver->inline_stacks->stacks.v[stack]);
	__builtin_prefetch(&resolver->cached_nodes[stack]);
}

static inline u32 sp_context_resolver__get_node(struct sp_context_resolver *resolver, u32 stack,
						u32 function)
{
	struct sp_cached_node *cached = &resolver->cached_nodes[stack];

	if (cached->generation != resolver->generation) {
		cached->node = sp_context_resolver__resolve(resolver, SP_PC_NONE, stack, function);
		cached->generation = resolver->generation;
	}
	return cached->node;
}

#endif /* __SPROFGEN_GEN_CONTEXT_RESOLVER_H */
