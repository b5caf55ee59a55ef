// SPDX-License-Identifier: GPL-2.0
/* A frame is a function name and a location in that function, interned in sp_profile.locations. */
#include "util/sprofgen/gen/context-resolver.h"

#include "util/sprofgen/gen/recursion.h"

void sp_context_resolver__init(struct sp_context_resolver *resolver,
			       const struct sp_inline_stacks *stacks, struct sp_profile *profile)
{
	*resolver = (struct sp_context_resolver){
		.inline_stacks = stacks,
		.profile = profile,
		.cached_nodes = sp_calloc_table(stacks->stacks.nr, sizeof(*resolver->cached_nodes)),
		.inferrer = stacks->tail_calls ?
				    sp_missing_frame_inferrer__new(stacks->tail_calls) :
				    NULL,
	};
	sp_vec__get_or_grow(&resolver->callers, 0);
	sp_vec__get_or_grow(&resolver->levels, 0);
}

void sp_context_resolver__exit(struct sp_context_resolver *resolver)
{
	free(resolver->cached_nodes);
	sp_missing_frame_inferrer__delete(resolver->inferrer);
	sp_vec__free(&resolver->callers);
	sp_index__exit(&resolver->caller_index);
	sp_vec__free(&resolver->levels);
	sp_vec__free(&resolver->frames);
	sp_vec__free(&resolver->compressed);
	sp_vec__free(&resolver->callsites);
	sp_vec__free(&resolver->path);
}

static u32 findnew_caller(struct sp_context_resolver *resolver, u32 pc)
{
	u32 id = sp_index__intern(&resolver->caller_index, sp_hash(pc), known,
				  resolver->callers.v[known].pc == pc);

	if (unlikely(id == resolver->callers.nr)) {
		const struct sp_inline_stacks *stacks = resolver->inline_stacks;
		struct sp_inline_location call = pc < SP_CALL_NAMED ?
							 stacks->locate(stacks, pc) :
							 stacks->named[pc - SP_CALL_NAMED];
		u32 name = stacks->stacks.v[call.inline_stack].name;
		u32 function = sp_functions__find_name(&stacks->program->functions, pc);

		/* See folded-profiles.h. */
		if (sp_folds__has_name(&stacks->program->folds, function))
			call.inline_stack = 0;
		sp_vec__push(&resolver->callers, {
			.pc = pc,
			.inline_stack = call.inline_stack,
			.frame = sp_profile__findnew_location(resolver->profile, call.line,
							      call.discriminator, name),
			.function = function,
		});
	}
	return id;
}

/* Append the frame at @level->end to @level, and record whether it completes a repeated block. */
static void append_frame(struct sp_context_resolver *resolver, struct sp_stack_level *level)
{
	const u32 *last = resolver->frames.v + level->end++;
	u32 max_block = (level->end - level->first) / 2;

	for (u32 block = 1; block <= max_block && !level->has_recursion; block++) {
		level->has_recursion =
			*last == *(last - block) &&
			!memcmp(last + 1 - block, last + 1 - 2 * block, block * sizeof(*last));
	}
}

static u32 get_callsite(struct sp_context_resolver *resolver, u32 id, u32 callee)
{
	struct sp_caller *caller = &resolver->callers.v[id];

	if (caller->callee != callee) {
		caller->callee = callee;
		caller->location =
			sp_profile__findnew_callsite(resolver->profile, caller->frame, callee);
	}
	return caller->location;
}

static void truncate_level(struct sp_stack_level *level)
{
	level->first = level->end;
	level->has_recursion = false;
}

/* Append the frames of the ancestors of inline stack @id, and the call sites that lead to it. */
static void push_inline_stack(struct sp_context_resolver *resolver, struct sp_stack_level *level,
			      u32 id)
{
	const struct sp_inline_stack *stack = &resolver->inline_stacks->stacks.v[id];
	/* A named context already includes the ancestors. */
	u32 depth = level->call >= SP_CALL_NAMED ? 0 : stack->depth, index = level->end + depth;

	if (stack->truncates_context)
		truncate_level(level);
	sp_vec__reserve(&resolver->frames, index + 1);
	sp_vec__reserve(&resolver->callsites, index + 1);
	for (; index > level->end; stack = &resolver->inline_stacks->stacks.v[stack->parent]) {
		resolver->callsites.v[index] = stack->location;
		resolver->frames.v[--index] = stack->frame;
	}
	if (index > level->first)
		resolver->callsites.v[index] = get_callsite(resolver, level->caller, stack->name);
	while (depth--)
		append_frame(resolver, level);
}

static void push_caller(struct sp_context_resolver *resolver, struct sp_stack_level *level, u32 id)
{
	const struct sp_caller *caller = &resolver->callers.v[id];

	/* The compiler cannot match a context across a call that has no probe or line. */
	if (!caller->inline_stack) {
		truncate_level(level);
	} else {
		push_inline_stack(resolver, level, caller->inline_stack);
		resolver->frames.v[level->end] = caller->frame;
		append_frame(resolver, level);
	}
	level->caller = id;
}

static void push_tail_calls(struct sp_context_resolver *resolver, struct sp_stack_level *level,
			    u32 function)
{
	const u32 *jump;

	if (!resolver->inferrer || !level->call || level->call >= SP_CALL_NAMED ||
	    resolver->callers.v[level->caller].direct_callee == function)
		return;
	jump = sp_missing_frame_inferrer__find(resolver->inferrer, level->call, function);
	if (!*jump)
		resolver->callers.v[level->caller].direct_callee = function;
	for (; *jump; jump++)
		push_caller(resolver, level, findnew_caller(resolver, *jump));
}

static void push_call(struct sp_context_resolver *resolver, struct sp_stack_level *level, u32 call)
{
	u32 caller = findnew_caller(resolver, call);

	push_tail_calls(resolver, level, resolver->callers.v[caller].function);
	push_caller(resolver, level, caller);
	level->call = call;
}

/* Each lookup is a chain of cache misses, so prefetch each link for a different later group. */
static __always_inline void prefetch_callers(const struct sp_context_resolver *resolver,
					     const struct sp_context_group *group)
{
	const struct sp_index *index = &resolver->caller_index;
	const struct sp_caller *caller;

	if (index->nr < SP_CACHED_ENTRIES / 4)
		return;
	sp_index__prefetch(index, sp_hash(group->prefetch_calls[2]));
	__builtin_prefetch(
		&resolver->callers.v[sp_index__peek(index, sp_hash(group->prefetch_calls[1]))]);
	caller = &resolver->callers.v[sp_index__peek(index, sp_hash(group->prefetch_calls[0]))];
	sp_context_resolver__prefetch(resolver, caller->inline_stack);
}

void sp_context_resolver__enter(struct sp_context_resolver *resolver,
				const struct sp_context_group *group)
{
	prefetch_callers(resolver, group);
	resolver->levels.nr = group->nr_shared + 1;
	for (u32 depth = group->nr_shared; depth < group->nr_calls; depth++) {
		struct sp_stack_level level = resolver->levels.v[depth];

		push_call(resolver, &level, group->calls[depth]);
		sp_vec__push(&resolver->levels, level);
	}
	resolver->generation++;
}

/*
 * Return the node of @name under the @nr @frames, resuming after the prefix that they share with
 * those of the previous call. @callsites may be NULL; otherwise it saves their lookup.
 */
static u32 findnew_path(struct sp_context_resolver *resolver, const u32 *frames,
			const u32 *callsites, u32 nr, u32 name)
{
	struct sp_profile *profile = resolver->profile;
	u32 depth = 0, known = min_t(u32, nr, resolver->path.nr), node;

	while (depth < known && resolver->path.v[depth].frame == frames[depth])
		depth++;
	if (depth < nr)
		resolver->path.nr = depth;
	for (node = depth ? resolver->path.v[depth - 1].node : 0;; depth++) {
		u32 callsite = depth && callsites ? callsites[depth] : 0;
		u32 next = callsite || depth == nr ? name :
						     profile->locations.v[frames[depth]].callee;

		if (depth && !callsite)
			callsite = sp_profile__findnew_callsite(profile, frames[depth - 1], next);
		node = depth ? sp_profile__findnew_child(profile, node, callsite) :
			       sp_profile__findnew_root(profile, next);
		if (depth == nr)
			return node;
		sp_vec__push(&resolver->path, { .frame = frames[depth], .node = node });
	}
}

/*
 * Marks @node, whose inline stack is @stack. For the pre-inliner, this also marks the functions
 * that it is inlined in: even if none of their own code is sampled, the compiler looks for the
 * inlinee in their profiles.
 */
static void mark_sampled(struct sp_context_resolver *resolver, u32 node,
			 const struct sp_inline_stack *stack)
{
	const struct sp_gen_config *config = resolver->inline_stacks->config;
	bool mark_callers = config->preinline && config->policy->filter_inlinees;
	struct sp_node *nodes = resolver->profile->nodes.v;

	for (; node; node = nodes[node].parent) {
		nodes[node].flags |= SP_NODE_SAMPLED;
		if (stack->parent || stack->truncates_context)
			nodes[node].flags |= SP_NODE_WAS_INLINED;
		if (!mark_callers || !stack->parent)
			break;
		stack = &resolver->inline_stacks->stacks.v[stack->parent];
	}
}

u32 sp_context_resolver__resolve(struct sp_context_resolver *resolver, u32 call, u32 id,
				 u32 function)
{
	const struct sp_gen_config *config = resolver->inline_stacks->config;
	struct sp_stack_level level = resolver->levels.v[resolver->levels.nr - 1];
	bool has_contexts = resolver->profile->has_contexts;
	u32 *frames, nr, skipped = 0, node;
	const struct sp_inline_stack *stack;

	if (call)
		push_call(resolver, &level, call);
	push_tail_calls(resolver, &level, function);
	push_inline_stack(resolver, &level, id);
	frames = resolver->frames.v + level.first;
	nr = level.end - level.first;

	if (has_contexts && level.has_recursion) {
		resolver->compressed.nr = 0;
		frames = memcpy(sp_vec__extend(&resolver->compressed, nr), frames,
				nr * sizeof(*frames));
		nr = sp_compress_recursion(frames, nr, config->max_recursion);
	}
	if (has_contexts) {
		u32 max_depth = min_t(u32, config->max_depth, SP_MAX_CONTEXT_DEPTH);

		skipped = nr - min(nr, max_depth);
	}
	stack = &resolver->inline_stacks->stacks.v[id];
	node = findnew_path(resolver, frames + skipped,
			    has_contexts && level.has_recursion ?
				    NULL :
				    resolver->callsites.v + level.first + skipped,
			    nr - skipped, stack->name);
	mark_sampled(resolver, node, stack);
	return node;
}
