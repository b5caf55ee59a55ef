// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/context-groups.h"

#include "util/sprofgen/counts/sort.h"
#include "util/sprofgen/gen/recursion.h"

/* Distance, in contexts, between the entries of sp_context_group.prefetch_calls. */
#define PREFETCH_STRIDE 2

/* Convert the hash table of context counts to an array in place, to avoid a second copy. */
static void take_context_counts(struct sp_context_groups *groups)
{
	struct sp_counts *counts = groups->counts;
	u64 *context_weights = sp_new_array(context_weights, counts->ranges.nr);
	struct sp_entry *slots = counts->context_counts.slots;
	size_t nr = 0;

	sp_map__for_each(entry, &counts->context_counts) {
		sp_sat_add_to(&context_weights[sp_context_key__range(entry->key)], entry->value);
		slots[nr++] = *entry;
	}
	memset(&counts->context_counts, 0, sizeof(counts->context_counts));
	groups->context_counts.cap = nr + counts->ranges.nr + SP_GROUP_LOOKAHEAD + 1;
	groups->context_counts.v = sp_realloc(slots, groups->context_counts.cap, sizeof(*slots));
	groups->context_counts.nr = nr;
	for (u32 id = 1; id < counts->ranges.nr; id++) {
		if (counts->ranges.v[id].weight > context_weights[id])
			sp_vec__push(&groups->context_counts,
				     { .key = sp_context_key(0, id),
				       .value =
					       counts->ranges.v[id].weight - context_weights[id] });
	}
	free(context_weights);
}

/* Fill @groups->frames, and return the depth-first index of each context. The caller frees it. */
static u32 *order_contexts(struct sp_context_groups *groups)
{
	struct sp_contexts sorted = {};
	u32 *context_indexes = sp_counts__sort_contexts(groups->counts, &sorted);
	struct sp_context_frame *frames = sp_calloc_dense(
		sorted.nr + SP_GROUP_PREFETCH_CALLS * PREFETCH_STRIDE, sizeof(*frames));

	for (u32 i = 1; i < sorted.nr; i++) {
		frames[i].call = sorted.v[i].call;
		frames[i].depth = frames[sorted.v[i].parent].depth + 1;
	}
	groups->frames = frames;
	sp_vec__free(&sorted);
	return context_indexes;
}

/* Number the ranges by address, so that all per-range data of one function is adjacent. */
static void renumber_keys(struct sp_context_groups *groups, const struct sp_gen_config *config)
{
	struct sp_counts *counts = groups->counts;
	struct sp_branch_ranges sorted = {};
	u32 nr_contexts = counts->contexts.nr;
	u32 *contexts = sp_compress_contexts(counts, &groups->context_counts, config);
	u32 *context_indexes = order_contexts(groups);
	u32 *range_ids = sp_counts__sort_ranges(counts, &sorted);

	sp_vec__free(&counts->ranges);
	sp_index__exit(&counts->range_index);
	counts->ranges = sorted;
	for (u32 id = 0; id < nr_contexts; id++)
		contexts[id] = context_indexes[contexts[id]];
	sp_vec__for_each(entry, &groups->context_counts)
		entry->key = sp_context_key(contexts[sp_context_key__context(entry->key)],
					    range_ids[sp_context_key__range(entry->key)]);
	free(contexts);
	free(context_indexes);
	free(range_ids);
}

void sp_context_groups__take_counts(struct sp_context_groups *groups, struct sp_counts *counts,
				    const struct sp_gen_config *config)
{
	size_t nr_kept = 0, size = sizeof(*groups->context_counts.v);

	*groups = (struct sp_context_groups){ .counts = counts };
	take_context_counts(groups);
	renumber_keys(groups, config);
	sp_index__exit(&counts->context_index);
	sp_vec__free(&counts->contexts);

	sp_vec__sort_by(&groups->context_counts, key);
	sp_vec__for_each(entry, &groups->context_counts) {
		u64 count = entry->value == counts->period_gcd ?
				    1 :
				    sp_scale_count(entry->value, 1, counts->period_gcd ?: 1);

		if (nr_kept && groups->context_counts.v[nr_kept - 1].key == entry->key)
			sp_sat_add_to(&groups->context_counts.v[nr_kept - 1].value, count);
		else
			groups->context_counts.v[nr_kept++] =
				(struct sp_entry){ .key = entry->key, .value = count };
	}
	groups->context_counts.nr = nr_kept;
	sp_release_pages(groups->context_counts.v + nr_kept,
			 (groups->context_counts.cap - nr_kept) * size);
	memset(groups->context_counts.v + nr_kept, 0, SP_GROUP_LOOKAHEAD * size);
}

void sp_context_groups__exit(struct sp_context_groups *groups)
{
	sp_vec__free(&groups->context_counts);
	free(groups->frames);
	sp_counts__flatten(groups->counts);
}

/* Return the first entry of the group that is @shard / @nr_shards of the way through @groups. */
static struct sp_entry *find_shard_start(const struct sp_context_groups *groups, size_t shard,
					 size_t nr_shards)
{
	const struct sp_entries *all = &groups->context_counts;
	size_t index = all->nr * shard / nr_shards;

	if (index < all->nr)
		index = sp_vec__lower_bound(
			all, key, sp_context_key(sp_context_key__context(all->v[index].key), 0));
	return all->v + index;
}

void sp_context_iter__init(struct sp_context_iter *iter, const struct sp_context_groups *groups,
			   size_t shard, size_t nr_shards)
{
	*iter = (struct sp_context_iter){
		.frames = groups->frames,
		.released_end = find_shard_start(groups, shard, nr_shards),
		.end = find_shard_start(groups, shard + 1, nr_shards),
	};
	iter->next = iter->released_end;
}

/*
 * Release consumed entries, because the profile grows meanwhile. Only whole huge pages are
 * released, so that none is split.
 */
static void release_entries_before(struct sp_context_iter *iter, const struct sp_entry *next)
{
	uintptr_t end = (uintptr_t)next / SP_HUGE_PAGE * SP_HUGE_PAGE;

	if (end > (uintptr_t)iter->released_end) {
		sp_release_pages(iter->released_end, end - (uintptr_t)iter->released_end);
		iter->released_end = (void *)end;
	}
}

bool sp_context_iter__next(struct sp_context_iter *iter, struct sp_context_group *group)
{
	const struct sp_entry *first = iter->next;
	u32 context, nr_shared = iter->calls.nr;

	release_entries_before(iter, first);
	if (first == iter->end) {
		sp_vec__free(&iter->calls);
		return false;
	}
	context = sp_context_key__context(first->key);
	while (iter->next < iter->end && sp_context_key__context(iter->next->key) == context)
		iter->next++;

	while (iter->visited < context) {
		const struct sp_context_frame *frame = &iter->frames[++iter->visited];

		iter->calls.nr = frame->depth - 1;
		nr_shared = min_t(u32, nr_shared, iter->calls.nr);
		sp_vec__push(&iter->calls, frame->call);
	}
	*group = (struct sp_context_group){
		.calls = iter->calls.v,
		.nr_calls = iter->calls.nr,
		.nr_shared = nr_shared,
		.counts = first,
		.nr_counts = iter->next - first,
	};
	for (size_t i = 0; i < SP_GROUP_PREFETCH_CALLS; i++)
		group->prefetch_calls[i] = iter->frames[context + (i + 1) * PREFETCH_STRIDE].call;
	return true;
}
