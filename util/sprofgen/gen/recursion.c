// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/recursion.h"

/* A repeated block is @block consecutive matches, so testing every @block-th frame finds it. */
static bool may_repeat(const u32 *frames, u32 nr, u32 block)
{
	for (u32 i = 2 * block - 1; i < nr; i += block) {
		if (frames[i] == frames[i - block])
			return true;
	}
	return false;
}

static u32 remove_repeated_blocks(u32 *frames, u32 nr, u32 block)
{
	u32 nr_kept = block, nr_matched = 0;

	for (u32 i = block; i < nr; i++) {
		nr_matched = frames[i] == frames[nr_kept - block] ? nr_matched + 1 : 0;
		frames[nr_kept++] = frames[i];
		if (nr_matched == block) {
			nr_kept -= block;
			nr_matched = 0;
		}
	}
	return nr_kept;
}

u32 sp_compress_recursion(u32 *frames, u32 nr, int max_block)
{
	for (u32 block = 1; block <= nr / 2 && block <= (u32)max_block; block++) {
		if (may_repeat(frames, nr, block))
			nr = remove_repeated_blocks(frames, nr, block);
	}
	return nr;
}

/* The calls of a context, updated incrementally from those of the previous context. */
struct context_path {
	DECLARE_VEC(u32) calls, contexts; /* outermost first */
	DECLARE_VEC(u32) new_contexts;
};

static void context_path__move_to(struct context_path *path, const struct sp_counts *counts,
				  u32 context)
{
	size_t depth = path->contexts.nr;

	/* A context's id exceeds its parent's, so the common ancestor is found as in a merge. */
	for (path->new_contexts.nr = 0; context; context = counts->contexts.v[context].parent) {
		while (depth && path->contexts.v[depth - 1] > context)
			depth--;
		if (depth && path->contexts.v[depth - 1] == context)
			break;
		sp_vec__push(&path->new_contexts, context);
	}
	path->contexts.nr = context ? depth : 0;
	path->calls.nr = path->contexts.nr;
	while (path->new_contexts.nr) {
		context = path->new_contexts.v[--path->new_contexts.nr];
		sp_vec__push(&path->contexts, context);
		sp_vec__push(&path->calls, counts->contexts.v[context].call);
	}
}

u32 *sp_compress_contexts(struct sp_counts *counts, const struct sp_entries *context_counts,
			  const struct sp_gen_config *config)
{
	struct context_path path = {};
	u32 max_depth = min_t(u32, config->max_depth, config->max_call_depth);
	u32 nr_contexts = counts->contexts.nr;
	u32 *compressed = sp_calloc_dense(nr_contexts, sizeof(u32));
	DECLARE_VEC(u32) calls = {};

	sp_vec__for_each(entry, context_counts)
		compressed[sp_context_key__context(entry->key)] =
			sp_context_key__context(entry->key);
	for (u32 id = 1; id < nr_contexts; id++) {
		u32 nr, first, nr_shared = 0;

		if (!compressed[id])
			continue;
		context_path__move_to(&path, counts, id);
		calls.nr = 0;
		memcpy(sp_vec__extend(&calls, path.calls.nr), path.calls.v,
		       path.calls.nr * sizeof(u32));
		nr = sp_compress_recursion(calls.v, calls.nr, config->max_recursion);
		first = nr - min(nr, max_depth);
		if (!first && nr == calls.nr)
			continue;

		while (!first && nr_shared < nr && calls.v[nr_shared] == path.calls.v[nr_shared])
			nr_shared++;
		compressed[id] = nr_shared ? path.contexts.v[nr_shared - 1] : 0;
		for (u32 i = first + nr_shared; i < nr; i++)
			compressed[id] =
				sp_counts__findnew_context(counts, compressed[id], calls.v[i]);
	}
	sp_vec__free(&calls);
	sp_vec__free(&path.calls);
	sp_vec__free(&path.contexts);
	sp_vec__free(&path.new_contexts);
	return compressed;
}
