// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/counts/sort.h"

struct range_sort_key {
	u32 from, id;
	u64 to_and_start;
};

u32 *sp_counts__sort_ranges(const struct sp_counts *counts, struct sp_branch_ranges *sorted)
{
	DECLARE_VEC(struct range_sort_key) order = {}, run = {};
	u32 *new_ids = sp_new_array(new_ids, counts->ranges.nr);

	sp_vec__for_each(range, &counts->ranges) {
		if (range->weight)
			sp_vec__push(&order,
				     { .from = range->from,
				       .id = range - counts->ranges.v,
				       .to_and_start = sp_pack_u32_pair(range->to, range->start) });
	}
	sp_vec__sort_by(&order, from);
	for (size_t i = 0; i < order.nr; i += run.nr) {
		run.v = order.v + i;
		for (run.nr = 1; i + run.nr < order.nr && run.v[run.nr].from == run.v->from;)
			run.nr++;
		sp_vec__sort_by(&run, to_and_start);
	}
	sp_vec__get_or_grow(sorted, 0);
	sp_vec__reserve(sorted, order.nr + 2);
	sp_vec__for_each(entry, &order) {
		new_ids[entry->id] = sorted->nr;
		sp_vec__push(sorted, counts->ranges.v[entry->id]);
	}
	sp_vec__free(&order);
	return new_ids;
}

/* A context comes after its parent and after the subtrees of its siblings with lower calls. */
u32 *sp_counts__sort_contexts(const struct sp_counts *counts, struct sp_contexts *sorted)
{
	const struct sp_context *contexts = counts->contexts.v;
	u32 nr = counts->contexts.nr;
	u32 *new_ids = sp_new_array(new_ids, nr);
	u32 *nr_descendants = sp_new_array(nr_descendants, nr);
	u32 *nr_assigned = sp_new_array(nr_assigned, nr);
	DECLARE_VEC(struct { u32 call, id; }) order = {};

	for (u32 id = nr - 1; id; id--) {
		nr_descendants[contexts[id].parent] += nr_descendants[id] + 1;
		sp_vec__push(&order, { .call = contexts[id].call, .id = id });
	}
	sp_vec__sort_by(&order, call);
	/* Number the contexts relative to their parents, then add each parent's new ID. */
	sp_vec__for_each(entry, &order) {
		new_ids[entry->id] = nr_assigned[contexts[entry->id].parent] + 1;
		nr_assigned[contexts[entry->id].parent] += nr_descendants[entry->id] + 1;
	}
	sp_vec__get_or_grow(sorted, nr - 1);
	for (u32 id = 1; id < nr; id++) {
		u32 parent = new_ids[contexts[id].parent];

		new_ids[id] += parent;
		sorted->v[new_ids[id]] =
			(struct sp_context){ .parent = parent, .call = contexts[id].call };
	}
	sp_vec__free(&order);
	free(nr_descendants);
	free(nr_assigned);
	return new_ids;
}
