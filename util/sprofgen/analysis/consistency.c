// SPDX-License-Identifier: GPL-2.0
/* The tolerance, and the results that all stages share. */
#include "util/sprofgen/analysis/consistency.h"

/* Relative tolerance: interrupts and signals break a few ranges of any real recording. */
#define BASE_TOLERANCE 0.02
/* A block's edge probabilities must sum to between this value and its inverse. */
#define MIN_PROBABILITY_SUM 0.75

void sp_consistency__init(struct sp_consistency *consistency, const struct sp_program *program,
			  const struct sp_counts *counts)
{
	double depth = sp_counts__get_branch_stack_depth(counts);

	*consistency = (struct sp_consistency){
		.program = program,
		.counts = counts,
		.depth = depth,
		.observation_weight = sp_counts__get_observation_weight(counts, depth),
		/* A stack has one branch more than it has ranges. */
		.tolerance = BASE_TOLERANCE + (depth ? 1 / (depth + 1) : 0),
	};
	sp_vec__get_or_grow(&consistency->locations, 0);
}

void sp_consistency__exit(struct sp_consistency *consistency)
{
	sp_vec__for_each(result, &consistency->results)
		sp_vec__free(&result->functions);
	sp_vec__free(&consistency->results);
	sp_vec__free(&consistency->by_name);
	sp_vec__free(&consistency->blocks);
	sp_vec__free(&consistency->locations);
	sp_index__exit(&consistency->location_index);
	sp_vec__free(&consistency->entry_surplus);
}

static struct sp_stage_result *get_current_result(const struct sp_consistency *consistency)
{
	return &consistency->results.v[consistency->results.nr - 1];
}

void sp_consistency__begin_stage(struct sp_consistency *consistency, const char *stage)
{
	sp_vec__push(&consistency->results, { .stage = stage, .ran = true });
	consistency->by_name.nr = 0;
}

static void add_mismatch(struct sp_mismatches *mismatches, enum sp_flow_direction side,
			 bool is_probability_mismatch, u64 amount)
{
	mismatches->nr[side]++;
	if (is_probability_mismatch)
		mismatches->nr_probability_mismatches[side]++;
	sp_sat_add_to(&mismatches->amount[side], amount);
}

void sp_consistency__compare(struct sp_consistency *consistency, u32 function,
			     enum sp_flow_direction side, double own, double flow)
{
	double smaller = min(own, flow), larger = max(own, flow);
	double excess = larger - smaller - consistency->tolerance * larger;
	struct sp_stage_result *result = get_current_result(consistency);
	bool is_probability_mismatch = smaller < MIN_PROBABILITY_SUM * larger;
	u64 amount;

	result->nr_checked++;
	/* The variance of a sampled count is the count. */
	if (excess <= 0 || excess * excess <= SP_NOISE_SIGMAS * SP_NOISE_SIGMAS * (own + flow) *
						      consistency->observation_weight)
		return;
	amount = sp_counts__weight_to_samples(consistency->counts, larger - smaller < 0x1p64 ?
									   (u64)(larger - smaller) :
									   UINT64_MAX);
	add_mismatch(&result->all, side, is_probability_mismatch, amount);
	add_mismatch(sp_vec__get_or_grow(&consistency->by_name, function), side,
		     is_probability_mismatch, amount);
}

void sp_consistency__compare_blocks(struct sp_consistency *consistency)
{
	sp_vec__for_each(block, &consistency->blocks) {
		const struct sp_checked_location *location =
			&consistency->locations.v[block->location];
		double own = block->count;

		if (consistency->attributed && location->expected)
			own *= location->actual / location->expected;
		for (enum sp_flow_direction side = SP_FLOW_IN; side < SP_NR_DIRECTIONS; side++)
			sp_consistency__compare(consistency, block->function, side, own,
						block->flow[side]);
	}
}

static int cmp_mismatch_amounts(const void *left, const void *right, void *names)
{
	const struct sp_mismatches *a = left, *b = right;

	return sp_cmp(sp_sat_add(b->amount[SP_FLOW_IN], b->amount[SP_FLOW_OUT]),
		      sp_sat_add(a->amount[SP_FLOW_IN], a->amount[SP_FLOW_OUT])) ?:
		       strcmp(sp_string_pool__get(names, a->name),
			      sp_string_pool__get(names, b->name));
}

void sp_consistency__end_stage(struct sp_consistency *consistency)
{
	struct sp_stage_result *result = get_current_result(consistency);

	sp_vec__for_each(function, &consistency->by_name) {
		function->name = function - consistency->by_name.v;
		if (function->name && (function->nr[SP_FLOW_IN] || function->nr[SP_FLOW_OUT]))
			sp_vec__push(&result->functions, *function);
	}
	sp_vec__sort(&result->functions, cmp_mismatch_amounts, &consistency->program->names);
}

void sp_consistency__ensure_stage(struct sp_consistency *consistency, const char *stage,
				  const char *previous)
{
	size_t index = 1, nr = consistency->results.nr;
	struct sp_stage_result *all;

	while (index < nr && strcmp(consistency->results.v[index - 1].stage, previous))
		index++;
	if (index < nr && !strcmp(consistency->results.v[index].stage, stage))
		return;
	all = sp_vec__extend(&consistency->results, 1) - nr;
	memmove(&all[index + 1], &all[index], (nr - index) * sizeof(*all));
	all[index] = (struct sp_stage_result){
		.stage = stage,
		.nr_checked = all[index - 1].nr_checked,
		.all = all[index - 1].all,
	};
	sp_vec__for_each(function, &all[index - 1].functions)
		sp_vec__push(&all[index].functions, *function);
}
