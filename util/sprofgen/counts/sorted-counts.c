// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/counts/sorted-counts.h"

#include "util/sprofgen/counts/sort.h"
#include "util/sprofgen/counts/range-flags.h"

/* Map the IDs in @key to new ones. If @range_ids is NULL, @key holds a pc, which is kept. */
static u64 renumber_key(u64 key, const u32 *context_ids, const u32 *range_ids)
{
	u32 item = range_ids ? range_ids[sp_context_key__range(key)] : sp_context_key__pc(key);

	return sp_context_key(context_ids[sp_context_key__context(key)], item);
}

static void copy_sorted_entries(struct sp_entries *entries, const struct sp_map *map,
				const u32 *context_ids, const u32 *range_ids)
{
	sp_vec__reserve(entries, map->nr + 1);
	sp_map__for_each(entry, map)
		sp_vec__push(entries, { .key = renumber_key(entry->key, context_ids, range_ids),
					.value = entry->value });
	sp_vec__sort_by(entries, key);
}

void sp_sorted_counts__init(struct sp_sorted_counts *sorted, const struct sp_counts *counts)
{
	u32 *range_ids, *context_ids;

	*sorted = (struct sp_sorted_counts){
		.samples = counts->samples,
		.weight = counts->weight,
		.period_gcd = counts->period_gcd,
		.nr_miss_samples = counts->nr_miss_samples,
		.sample_kinds = counts->sample_kinds,
		.has_contexts = counts->has_contexts,
	};
	range_ids = sp_counts__sort_ranges(counts, &sorted->ranges);
	context_ids = sp_counts__sort_contexts(counts, &sorted->contexts);
	copy_sorted_entries(&sorted->context_counts, &counts->context_counts, context_ids,
			    range_ids);
	copy_sorted_entries(&sorted->ip_counts, &counts->ip_counts, context_ids, NULL);
	copy_sorted_entries(&sorted->branch_miss_counts, &counts->branch_miss_counts, context_ids,
			    NULL);
	sorted->first_times = sp_map__get_sorted(&counts->first_times);
	free(range_ids);
	free(context_ids);
}

void sp_sorted_counts__exit(struct sp_sorted_counts *sorted)
{
	free(sorted->ranges.v);
	free(sorted->contexts.v);
	free(sorted->context_counts.v);
	free(sorted->ip_counts.v);
	free(sorted->branch_miss_counts.v);
	free(sorted->first_times.v);
	memset(sorted, 0, sizeof(*sorted));
}

void sp_sorted_counts__derive_sample_kinds(struct sp_sorted_counts *sorted)
{
	sorted->sample_kinds = 0;
	sp_vec__for_each(range, &sorted->ranges) {
		if (range->weight)
			sorted->sample_kinds |= SP_KIND_BRANCH_STACKS;
	}
	sp_vec__for_each(entry, &sorted->ip_counts) {
		if (sp_context_key__pc(entry->key) != SP_PC_OUTSIDE)
			sorted->sample_kinds |= SP_KIND_IP_SAMPLES;
	}
}

static void scale_entries(struct sp_entries *entries, u64 multiplier)
{
	sp_vec__for_each(entry, entries)
		entry->value = sp_sat_mul(entry->value, multiplier);
}

void sp_sorted_counts__scale(struct sp_sorted_counts *sorted, u64 multiplier)
{
	sp_vec__for_each(range, &sorted->ranges) {
		range->weight = sp_sat_mul(range->weight, multiplier);
		range->mispredicted = sp_sat_mul(range->mispredicted, multiplier);
	}
	scale_entries(&sorted->context_counts, multiplier);
	scale_entries(&sorted->ip_counts, multiplier);
	scale_entries(&sorted->branch_miss_counts, multiplier);
	sorted->samples = sp_sat_mul(sorted->samples, multiplier);
	sorted->nr_miss_samples = sp_sat_mul(sorted->nr_miss_samples, multiplier);
	sorted->weight = sp_sat_mul(sorted->weight, multiplier);
}

void sp_sorted_counts__flatten(struct sp_sorted_counts *sorted)
{
	struct sp_map flat = sp_flatten_ip_counts(sorted->ip_counts.v, sorted->ip_counts.nr);

	sp_vec__free(&sorted->ip_counts);
	sorted->ip_counts = sp_map__get_sorted(&flat);
	sp_map__exit(&flat);
	sp_vec__free(&sorted->context_counts);
	sp_vec__free(&sorted->contexts);
	sorted->has_contexts = false;
}

u32 sp_sorted_counts__get_max_pc(const struct sp_sorted_counts *sorted)
{
	u32 pc = SP_PC_NONE;

	sp_vec__for_each(range, &sorted->ranges) {
		pc = max(pc, range->start);
		pc = max(pc, range->from);
		pc = max(pc, range->to);
	}
	sp_vec__for_each(context, &sorted->contexts)
		pc = max(pc, context->call);
	sp_vec__for_each(entry, &sorted->ip_counts)
		pc = max(pc, sp_context_key__pc(entry->key));
	sp_vec__for_each(entry, &sorted->branch_miss_counts)
		pc = max(pc, sp_context_key__pc(entry->key));
	return pc;
}

static void add_ip_counts(struct sp_map *map, const struct sp_entries *entries,
			  const u32 *context_ids)
{
	sp_vec__for_each(entry, entries) {
		u64 key = renumber_key(entry->key, context_ids, NULL);

		if (key != sp_context_key(0, SP_PC_OUTSIDE))
			sp_sat_add_to(sp_map__findnew(map, key), entry->value);
	}
}

void sp_counts__add_sorted(struct sp_counts *counts, const struct sp_sorted_counts *sorted)
{
	u32 *range_ids = sp_new_array(range_ids, sorted->ranges.nr);
	u32 *context_ids = sp_new_array(context_ids, sorted->contexts.nr);

	for (size_t i = 1; i < sorted->ranges.nr; i++) {
		const struct sp_branch_range *range = &sorted->ranges.v[i];
		struct sp_branch_range *sum;

		if (!range->weight)
			continue;
		range_ids[i] =
			sp_counts__findnew_range(counts, range->start, range->from, range->to);
		sum = &counts->ranges.v[range_ids[i]];
		sum->flags |= range->flags;
		sp_sat_add_to(&sum->weight, range->weight);
		sp_sat_add_to(&sum->mispredicted, range->mispredicted);
	}
	for (size_t i = 1; i < sorted->contexts.nr; i++) {
		const struct sp_context *context = &sorted->contexts.v[i];

		if (context->call != SP_PC_NONE)
			context_ids[i] = sp_counts__findnew_context(
				counts, context_ids[context->parent], context->call);
	}
	sp_vec__for_each(entry, &sorted->context_counts) {
		u64 key = renumber_key(entry->key, context_ids, range_ids);

		if (sp_context_key__context(key) && sp_context_key__range(key))
			sp_sat_add_to(sp_map__findnew(&counts->context_counts, key), entry->value);
	}
	add_ip_counts(&counts->ip_counts, &sorted->ip_counts, context_ids);
	add_ip_counts(&counts->branch_miss_counts, &sorted->branch_miss_counts, context_ids);
	sp_vec__for_each(entry, &sorted->first_times)
		sp_keep_earliest(sp_map__findnew(&counts->first_times, entry->key), entry->value);
	sp_counts__add_samples(counts, sorted->samples, sorted->weight, sorted->period_gcd);
	sp_sat_add_to(&counts->nr_miss_samples, sorted->nr_miss_samples);
	counts->sample_kinds |= sorted->sample_kinds;
	counts->has_contexts |= sorted->has_contexts;
	free(range_ids);
	free(context_ids);
}

/* Return @pc, or SP_PC_OUTSIDE if no instruction starts there. */
static u32 validate_pc(struct sp_insn_cache *cache, u32 pc)
{
	return pc < SP_PC_FIRST || sp_insn_cache__get_size(cache, pc) ? pc : SP_PC_OUTSIDE;
}

static void validate_entries(struct sp_insn_cache *cache, struct sp_entries *entries)
{
	sp_vec__for_each(entry, entries)
		entry->key = sp_context_key(sp_context_key__context(entry->key),
					    validate_pc(cache, sp_context_key__pc(entry->key)));
}

void sp_target__add_sorted_counts(struct sp_target *target, struct sp_sorted_counts *sorted)
{
	struct sp_insn_cache *cache = sp_target__get_insn_cache(target);

	for (size_t i = 1; i < sorted->ranges.nr; i++) {
		struct sp_branch_range *range = &sorted->ranges.v[i];

		range->start = validate_pc(cache, range->start);
		range->from = validate_pc(cache, range->from);
		range->to = validate_pc(cache, range->to);
		range->flags =
			sp_branch_range__compute_flags(cache, range->start, range->from, range->to);
		if (range->from == SP_PC_OUTSIDE && range->to == SP_PC_OUTSIDE)
			range->weight = 0;
	}
	/* A frame that is not a call truncates the context, and so removes its callers. */
	sp_vec__for_each(context, &sorted->contexts) {
		if (!sp_insn_cache__is_call(cache, context->call))
			context->call = SP_PC_NONE;
	}
	validate_entries(cache, &sorted->ip_counts);
	validate_entries(cache, &sorted->branch_miss_counts);
	sp_sorted_counts__derive_sample_kinds(sorted);
	sp_counts__add_sorted(&target->counts, sorted);
	sp_sorted_counts__exit(sorted);
}
