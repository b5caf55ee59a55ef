// SPDX-License-Identifier: GPL-2.0
/* Flow conservation in the counts by address: of blocks, and of calling contexts. */
#include "util/sprofgen/analysis/consistency.h"

struct ip_check {
	struct sp_consistency *consistency;
	DECLARE_VEC(struct sp_entry) ip_counts; /* by pc */
	struct sp_cfg_counts cfg_counts;
};

/* Before flow inference, all instructions are assumed to have the same cost. */
static int check_function_ip_counts(void *arg, const struct sp_cfg *cfg)
{
	struct ip_check *ip_check = arg;
	struct sp_cfg_counts *cfg_counts = &ip_check->cfg_counts;

	cfg_counts->cfg = cfg;
	cfg_counts->blocks.nr = 0;
	sp_vec__get_or_grow(&cfg_counts->edges, cfg->edges.nr);
	sp_vec__for_each(block, &cfg->blocks) {
		u64 weight = 0;

		for (size_t i = sp_vec__lower_bound(&ip_check->ip_counts, key, block->start);
		     i < ip_check->ip_counts.nr && ip_check->ip_counts.v[i].key < block->end; i++)
			sp_sat_add_to(&weight, ip_check->ip_counts.v[i].value);
		sp_vec__push(&cfg_counts->blocks, { .count = weight / block->nr_insns });
	}
	sp_cfg_counts__estimate_edges(cfg_counts);
	sp_vec__for_each(block, &cfg_counts->blocks) {
		if (!block->count)
			continue;
		sp_consistency__compare(ip_check->consistency, cfg->name, SP_FLOW_IN, block->count,
					block->in);
		sp_consistency__compare(ip_check->consistency, cfg->name, SP_FLOW_OUT, block->count,
					block->out);
	}
	return 0;
}

void sp_consistency__check_ip_counts(struct sp_consistency *consistency, const char *stage)
{
	struct ip_check ip_check = { .consistency = consistency };
	struct sp_jumps jumps = {};

	sp_map__for_each(ip_count, &consistency->counts->ip_counts)
		sp_vec__push(&ip_check.ip_counts, { .key = sp_context_key__pc(ip_count->key),
						    .value = ip_count->value });
	sp_vec__sort_by(&ip_check.ip_counts, key);
	sp_consistency__begin_stage(consistency, stage);
	sp_cfg__visit_all(consistency->program, &jumps, check_function_ip_counts, &ip_check);
	sp_consistency__end_stage(consistency);
	sp_vec__free(&ip_check.ip_counts);
	sp_vec__free(&ip_check.cfg_counts.blocks);
	sp_vec__free(&ip_check.cfg_counts.edges);
}

/*
 * Returns @calls - @returns, or 0 if that is noise. The edge past a call is observed twice, as the
 * call and as the return. In a recursion, one stack can have only calls and the next only returns,
 * which multiplies the variance by the depth.
 */
static double get_unreturned_calls(const struct sp_consistency *consistency, double calls,
				   double returns)
{
	double variance = (calls + returns) * consistency->observation_weight * consistency->depth;
	double difference = calls - returns;

	if (min(calls, returns) * SP_NOISE_SIGMAS > max(calls, returns) &&
	    difference * difference < SP_NOISE_SIGMAS * SP_NOISE_SIGMAS * variance)
		return 0;
	return difference;
}

static void add_blocks(void *arg, const struct sp_cfg_counts *cfg_counts)
{
	struct sp_consistency *consistency = arg;
	const struct sp_cfg *cfg = cfg_counts->cfg;
	double unreturned = 0;

	for (u32 id = 0; id < cfg->blocks.nr; id++) {
		const struct sp_block *block = &cfg->blocks.v[id];
		const struct sp_block_counts *block_counts = &cfg_counts->blocks.v[id];
		struct sp_checked_block checked = {
			.function = cfg->name,
			.count = block_counts->count,
			.flow[SP_FLOW_IN] = max(block_counts->in + unreturned, 0.0),
		};

		unreturned = 0;
		if (sp_insn_kind__is_call(block->kind) && block->nr_edges)
			unreturned = get_unreturned_calls(consistency, block_counts->taken,
							  block_counts[1].returned_to);
		checked.flow[SP_FLOW_OUT] = max(block_counts->out - unreturned, 0.0);
		if (!checked.count && !checked.flow[SP_FLOW_IN] && !checked.flow[SP_FLOW_OUT])
			continue;
		checked.location =
			sp_consistency__add_block_locations(consistency, block, checked.count);
		sp_vec__push(&consistency->blocks, checked);
	}
}

void sp_consistency__check_ranges(struct sp_consistency *consistency, const char *stage)
{
	sp_cfg_counts__visit_all(consistency->program, consistency->counts, add_blocks,
				 consistency);
	sp_consistency__begin_stage(consistency, stage);
	sp_consistency__compare_blocks(consistency);
	sp_consistency__end_stage(consistency);
}

/* The effect of a range on the frame in which it runs. */
struct effect {
	s8 enters;  /* -1 for a tail call, which only appears to enter */
	bool leaves, calls;
};

struct frame {
	u64 entered, left; /* @entered wraps, and can end below zero */
};

static struct effect get_frame_effect(const struct sp_consistency *consistency,
				      const struct sp_branch_range *range)
{
	const struct sp_program *program = consistency->program;
	bool is_jump = !(range->flags & (SP_BRANCH_CALL | SP_BRANCH_RETURN));
	bool to_entry = sp_functions__find_callee(&program->functions, range->to);
	bool from_entry = sp_functions__find_callee(&program->functions, range->start);

	/* Skip the oldest branch of a stack. In inferred counts, such ranges are the calls. */
	if (range->from < SP_PC_FIRST || (!range->start && consistency->depth))
		return (struct effect){};
	return (struct effect){
		.enters = (from_entry ? 1 : 0) - (is_jump && to_entry ? 1 : 0),
		.leaves = (range->flags & SP_BRANCH_RETURN) ||
			  (is_jump && !to_entry &&
			   !sp_functions__find(&program->functions, range->to)),
		.calls = (range->flags & SP_BRANCH_CALL) && to_entry,
	};
}

/* A context should be entered as often as its caller calls it, and be left as often. */
static void compare_contexts(struct sp_consistency *consistency)
{
	const struct sp_program *program = consistency->program;
	const struct sp_counts *counts = consistency->counts;
	struct effect *effects = sp_new_array(effects, counts->ranges.nr);
	struct frame *frames = sp_calloc_dense(counts->contexts.nr, sizeof(*frames));
	u64 *in_contexts = sp_new_array(in_contexts, counts->ranges.nr);
	double min_weight = SP_NOISE_SIGMAS * SP_NOISE_SIGMAS * consistency->observation_weight;
	struct sp_map calls = {};

	for (u32 id = 1; id < counts->ranges.nr; id++)
		effects[id] = get_frame_effect(consistency, &counts->ranges.v[id]);
	sp_map__for_each(context_count, &counts->context_counts) {
		struct effect effect = effects[sp_context_key__range(context_count->key)];
		u32 context = sp_context_key__context(context_count->key);

		if (effect.enters || effect.leaves) {
			frames[context].entered += effect.enters * context_count->value;
			frames[context].left += effect.leaves ? context_count->value : 0;
		}
		if (!effect.calls)
			continue;
		sp_sat_add_to(&in_contexts[sp_context_key__range(context_count->key)],
			      context_count->value);
		sp_sat_add_to(
			sp_map__findnew(
				&calls,
				sp_pack_u32_pair(
					context,
					counts->ranges.v[sp_context_key__range(context_count->key)]
						.from)),
			context_count->value);
	}
	for (u32 id = 1; id < counts->ranges.nr; id++) {
		const struct sp_branch_range *range = &counts->ranges.v[id];

		if (effects[id].calls && range->weight > in_contexts[id])
			sp_sat_add_to(sp_map__findnew(&calls, range->from),
				      range->weight - in_contexts[id]);
	}
	for (u32 id = 1; id < counts->contexts.nr; id++) {
		const struct sp_context *context = &counts->contexts.v[id];
		double entered = max_t(s64, frames[id].entered, 0);
		double called =
			sp_map__get(&calls, sp_pack_u32_pair(context->parent, context->call));
		u32 caller;

		/* Most contexts are too cold for any difference to exceed the noise. */
		if (entered < min_weight && called < min_weight && frames[id].left < min_weight)
			continue;
		caller = sp_functions__find_name(&program->functions, context->call);
		if (!caller)
			continue;
		sp_consistency__compare(consistency, caller, SP_FLOW_IN, entered, called);
		/* Inferred counts have no returns. */
		if (consistency->depth)
			sp_consistency__compare(consistency, caller, SP_FLOW_OUT, entered,
						frames[id].left);
	}
	sp_map__exit(&calls);
	free(in_contexts);
	free(frames);
	free(effects);
}

void sp_consistency__check_contexts(struct sp_consistency *consistency, const char *stage)
{
	sp_consistency__begin_stage(consistency, stage);
	sp_consistency__compare_blocks(consistency);
	compare_contexts(consistency);
	sp_consistency__end_stage(consistency);
}
