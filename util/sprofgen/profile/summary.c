// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/profile/summary.h"

#include "util/sprofgen/base/sort.h"

#define MILLION 1000000

static const u32 percentiles[SP_NR_CUTOFFS] = {
	10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

static u64 get_millionths(u64 total, u32 percentile)
{
	return (__uint128_t)total * percentile / MILLION;
}

static bool is_body_record(const struct sp_profile *profile, const struct sp_record *record)
{
	return record->has_count && !profile->locations.v[record->location].callee;
}

/* Whether the counts of the node @id are repeated in a base profile, and count only there. */
static bool is_duplicated(const struct sp_profile *profile, u32 id)
{
	for (; profile->has_merged_bases && id; id = profile->nodes.v[id].parent) {
		if (profile->nodes.v[id].flags & SP_NODE_DUPLICATED)
			return true;
	}
	return false;
}

static void add_count(struct sp_summary *summary, struct sp_map *frequencies, u64 count)
{
	sp_sat_add_to(&summary->total, count);
	summary->max_count = max(summary->max_count, count);
	summary->nr_counts++;
	if (count)
		++*sp_map__findnew(frequencies, count);
}

static void find_cutoffs(struct sp_summary *summary, const struct sp_map *frequencies)
{
	struct sp_entries sorted = sp_map__get_sorted(frequencies);
	struct sp_cutoff cutoff = {};
	u64 sum = 0;

	for (int i = 0; i < SP_NR_CUTOFFS; i++) {
		cutoff.percentile = percentiles[i];
		while (sorted.nr && sum < get_millionths(summary->total, cutoff.percentile)) {
			const struct sp_entry *largest = &sorted.v[--sorted.nr];

			cutoff.min_count = largest->key;
			cutoff.nr_counts += largest->value;
			sp_sat_add_to(&sum, sp_sat_mul(largest->key, largest->value));
		}
		summary->cutoffs[i] = cutoff;
	}
	sp_vec__free(&sorted);
}

void sp_summary__init(struct sp_summary *summary, const struct sp_profile *profile)
{
	struct sp_map frequencies = {}, merged = {}, heads = {};
	struct sp_deferred_adder adder = {};

	memset(summary, 0, sizeof(*summary));
	sp_profile__for_each_sampled(id, profile) {
		const struct sp_node *node = sp_profile__get_node(profile, id);
		u32 name = sp_profile__get_name(profile, id);

		if (is_duplicated(profile, id))
			continue;
		if (profile->has_contexts || !node->parent)
			sp_deferred_adder__add(&adder, &heads, name, node->head_samples);
		sp_node__for_each_record(record, node) {
			if (!is_body_record(profile, record))
				continue;
			if (profile->has_contexts)
				sp_deferred_adder__add(&adder, &merged,
						       sp_pack_u32_pair(name, record->location),
						       record->count);
			else
				add_count(summary, &frequencies, record->count);
		}
	}
	sp_deferred_adder__flush(&adder);
	sp_map__for_each(entry, &merged)
		add_count(summary, &frequencies, entry->value);
	sp_map__for_each(entry, &heads)
		summary->max_head = max(summary->max_head, entry->value);
	summary->nr_functions = heads.nr;
	find_cutoffs(summary, &frequencies);
	sp_map__exit(&frequencies);
	sp_map__exit(&merged);
	sp_map__exit(&heads);
}

u64 sp_summary__get_threshold(const struct sp_summary *summary, u32 percentile)
{
	int i = 0;

	while (i < SP_NR_CUTOFFS - 1 && summary->cutoffs[i].percentile < percentile)
		i++;
	return summary->cutoffs[i].min_count;
}

struct function_total {
	u64 samples, locations;
};

static void add_to_total(const struct sp_profile *profile, u32 node,
			 struct function_total *function_total)
{
	sp_node__for_each_record(record, sp_profile__get_node(profile, node)) {
		if (is_body_record(profile, record)) {
			sp_sat_add_to(&function_total->samples, record->count);
			function_total->locations++;
		} else if (record->child && !profile->has_contexts &&
			   !(profile->nodes.v[record->child].flags & SP_NODE_DUPLICATED)) {
			add_to_total(profile, record->child, function_total);
		}
	}
}

static double get_density(const struct function_total *function_total)
{
	return (double)function_total->samples / function_total->locations;
}

static int cmp_density_descending(const void *a, const void *b, void *arg __maybe_unused)
{
	return sp_cmp(get_density(b), get_density(a));
}

double sp_profile__compute_density(const struct sp_profile *profile, u32 percentile)
{
	DECLARE_VEC(struct function_total) totals = {};
	u64 total = 0, sum = 0;
	double density = 0;

	sp_profile__for_each_sampled(id, profile) {
		struct function_total function_total = {};

		if (profile->has_contexts || !profile->nodes.v[id].parent)
			add_to_total(profile, id, &function_total);
		if (function_total.locations)
			sp_vec__push(&totals, function_total);
		sp_sat_add_to(&total, function_total.samples);
	}
	sp_vec__sort(&totals, cmp_density_descending, NULL);
	for (size_t i = 0; i < totals.nr && sum < get_millionths(total, percentile); i++) {
		sp_sat_add_to(&sum, totals.v[i].samples);
		density = get_density(&totals.v[i]);
	}
	sp_vec__free(&totals);
	return density;
}
