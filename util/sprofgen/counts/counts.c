// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/counts/counts.h"

void sp_counts__init(struct sp_counts *counts)
{
	memset(counts, 0, sizeof(*counts));
	sp_vec__get_or_grow(&counts->ranges, 0);
	sp_vec__get_or_grow(&counts->contexts, 0);
}

void sp_counts__exit(struct sp_counts *counts)
{
	sp_vec__free(&counts->ranges);
	sp_vec__free(&counts->contexts);
	sp_map__exit(&counts->context_counts);
	sp_map__exit(&counts->ip_counts);
	sp_map__exit(&counts->branch_miss_counts);
	sp_map__exit(&counts->first_times);
	sp_vec__free(&counts->range_times.by_range);
	sp_vec__free(&counts->named_calls);
	sp_string_pool__exit(&counts->callers);
	sp_index__exit(&counts->named_index);
	sp_index__exit(&counts->range_index);
	sp_index__exit(&counts->context_index);
}

struct sp_map sp_flatten_ip_counts(const struct sp_entry *entries, size_t nr_entries)
{
	struct sp_map flat = {};

	for (size_t i = 0; i < nr_entries; i++) {
		u32 pc = sp_context_key__pc(entries[i].key);

		if (pc != SP_PC_NONE && pc != SP_PC_OUTSIDE)
			sp_sat_add_to(sp_map__findnew(&flat, sp_context_key(0, pc)),
				      entries[i].value);
	}
	return flat;
}

void sp_counts__flatten(struct sp_counts *counts)
{
	struct sp_map flat = sp_flatten_ip_counts(counts->ip_counts.slots, counts->ip_counts.size);

	sp_map__exit(&counts->ip_counts);
	counts->ip_counts = flat;
	sp_map__exit(&counts->context_counts);
	sp_index__exit(&counts->context_index);
	sp_vec__free(&counts->contexts);
	sp_vec__get_or_grow(&counts->contexts, 0);
	counts->has_contexts = false;
}
