// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/counts/aggregate.h"

void sp_aggregate_binary__drop_counts(struct sp_aggregate_binary *binary)
{
	sp_sorted_counts__exit(&binary->counts);
	binary->nr_uncounted = binary->nr_ip_samples;
	binary->nr_mid_insn_addrs = 0;
	binary->nr_branches = 0;
}

static struct sp_aggregate_binary take_target_counts(struct sp_target *target)
{
	struct sp_aggregate_binary binary = {
		.name = sp_strdup(target->name),
		.build_id = target->build_id,
		.is_executable = target->is_executable,
		.unverified = target->unverified,
		.nr_ip_samples = target->nr_ip_samples,
		.nr_mid_insn_addrs = target->nr_mid_insn_addrs,
		.nr_branches = target->nr_branches,
	};

	if (!target->image || target->error_message) {
		sp_aggregate_binary__drop_counts(&binary);
		return binary;
	}
	binary.code_hash = sp_image__compute_code_hash(target->image);
	sp_sorted_counts__init(&binary.counts, &target->counts);
	sp_counts__exit(&target->counts);
	sp_counts__init(&target->counts);
	return binary;
}

void sp_aggregate__init(struct sp_aggregate *aggregate, struct sp_targets *targets,
			const struct sp_sample_stats *stats, const struct sp_string_pool *events)
{
	u32 *indexes = sp_new_array(indexes, targets->nr);

	memset(aggregate, 0, sizeof(*aggregate));
	sp_vec__for_each(entry, targets) {
		struct sp_target *target = *entry;
		bool sampled = target->nr_ip_samples || target->nr_branches ||
			       target->counts.samples || target->counts.ip_counts.nr ||
			       target->counts.branch_miss_counts.nr;

		indexes[target->index] = sampled ? aggregate->binaries.nr : SP_NO_TARGET;
		if (sampled)
			sp_vec__push(&aggregate->binaries, take_target_counts(target));
	}
	sp_sample_stats__add(&aggregate->stats, stats, indexes, 1);
	sp_string_pool__intern_all(&aggregate->events, events);
	free(indexes);
}

static void free_accumulator(struct sp_aggregate_binary *binary)
{
	if (binary->accumulator)
		sp_counts__exit(binary->accumulator);
	free(binary->accumulator);
	binary->accumulator = NULL;
}

void sp_aggregate__exit(struct sp_aggregate *aggregate)
{
	sp_vec__for_each(binary, &aggregate->binaries) {
		free(binary->name);
		sp_sorted_counts__exit(&binary->counts);
		free_accumulator(binary);
	}
	sp_vec__free(&aggregate->binaries);
	sp_sample_stats__exit(&aggregate->stats);
	sp_string_pool__exit(&aggregate->events);
	sp_string_pool__exit(&aggregate->keys);
}

/*
 * Return the index of @binary in @sum. Older recordings pad a short build ID with zeros, so the
 * size of the ID is not part of the key.
 */
static u32 findnew_binary(struct sp_aggregate *sum, const struct sp_aggregate_binary *binary)
{
	const struct sp_build_id *id = binary->build_id.size ? &binary->build_id :
							       &binary->code_hash;
	struct sp_build_id padded;
	char *key;
	u32 index;

	sp_build_id__init(&padded, id->data, sizeof(id->data));
	if (id->size)
		key = sp_asprintf("%c%s", id == &binary->code_hash ? 'd' : 'b', padded.text);
	else
		key = sp_asprintf("n%s", binary->name);
	index = sp_string_pool__intern(&sum->keys, key) - 1;
	free(key);
	if (index == sum->binaries.nr)
		sp_vec__push(&sum->binaries, { .name = sp_strdup(binary->name),
					       .build_id = binary->build_id,
					       .code_hash = binary->code_hash });
	return index;
}

static bool has_counts(const struct sp_sorted_counts *sorted)
{
	return sorted->samples || sorted->has_contexts || sorted->ip_counts.nr ||
	       sorted->nr_miss_samples;
}

/* Move @sorted to @to. The counts of a binary that occurs once are not hashed or sorted again. */
static void add_sorted_counts(struct sp_aggregate_binary *to, struct sp_sorted_counts *sorted)
{
	if (!to->accumulator && !has_counts(&to->counts)) {
		sp_sorted_counts__exit(&to->counts);
		to->counts = *sorted;
		memset(sorted, 0, sizeof(*sorted));
		return;
	}
	if (!to->accumulator) {
		to->accumulator = sp_new_array(to->accumulator, 1);
		sp_counts__init(to->accumulator);
		sp_counts__add_sorted(to->accumulator, &to->counts);
		sp_sorted_counts__exit(&to->counts);
	}
	sp_counts__add_sorted(to->accumulator, sorted);
	sp_sorted_counts__exit(sorted);
}

static void add_binary(struct sp_aggregate_binary *to, struct sp_aggregate_binary *from,
		       u64 multiplier, const char *input)
{
	u32 max_pc = sp_sorted_counts__get_max_pc(&from->counts);

	if (strcmp(from->name, to->name) < 0) {
		free(to->name);
		to->name = sp_strdup(from->name);
	}
	if (from->build_id.size < to->build_id.size)
		to->build_id = from->build_id;
	to->is_executable |= from->is_executable;
	to->unverified |= from->unverified;
	sp_sat_add_to(&to->nr_ip_samples, sp_sat_mul(from->nr_ip_samples, multiplier));
	sp_sat_add_to(&to->nr_mid_insn_addrs, sp_sat_mul(from->nr_mid_insn_addrs, multiplier));
	sp_sat_add_to(&to->nr_branches, sp_sat_mul(from->nr_branches, multiplier));
	sp_sat_add_to(&to->nr_uncounted, sp_sat_mul(from->nr_uncounted, multiplier));
	if (max_pc > to->max_pc) {
		to->max_pc = max_pc;
		to->max_pc_input = input;
	}
	if (multiplier > 1)
		sp_sorted_counts__scale(&from->counts, multiplier);
	add_sorted_counts(to, &from->counts);
}

void sp_aggregate__add(struct sp_aggregate *sum, struct sp_aggregate *part, u64 multiplier,
		       const char *input)
{
	u32 *indexes = sp_new_array(indexes, part->binaries.nr);

	for (size_t i = 0; i < part->binaries.nr; i++) {
		struct sp_aggregate_binary *binary = &part->binaries.v[i];
		u32 index = findnew_binary(sum, binary);

		/*
		 * Samples whose counts were dropped are not used, even if other inputs have counts.
		 */
		indexes[i] = binary->counts.samples || binary->nr_branches ? index : SP_NO_TARGET;
		add_binary(&sum->binaries.v[index], binary, multiplier, input);
	}
	sp_sample_stats__add(&sum->stats, &part->stats, indexes, multiplier);
	sp_string_pool__intern_all(&sum->events, &part->events);
	sum->profgen_compat |= part->profgen_compat;
	free(indexes);
}

void sp_aggregate__finalize(struct sp_aggregate *sum)
{
	struct sp_aggregate_binary *sorted = sp_new_array(sorted, sum->binaries.nr);
	struct sp_sample_stats unsorted = sum->stats;
	u32 *ranks = sp_string_pool__get_ranks(&sum->keys);
	u32 *indexes = ranks + 1;

	for (size_t i = 0; i < sum->binaries.nr; i++) {
		struct sp_aggregate_binary *binary = &sum->binaries.v[i];

		if (binary->accumulator)
			sp_sorted_counts__init(&binary->counts, binary->accumulator);
		free_accumulator(binary);
		/* Ranks start at 1. */
		indexes[i]--;
		sorted[indexes[i]] = *binary;
	}
	free(sum->binaries.v);
	sum->binaries.v = sorted;
	sum->binaries.cap = sum->binaries.nr;
	memset(&sum->stats, 0, sizeof(sum->stats));
	sp_sample_stats__add(&sum->stats, &unsorted, indexes, 1);
	sp_sample_stats__exit(&unsorted);
	free(ranks);
}
