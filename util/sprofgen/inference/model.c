// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/inference/model.h"

void sp_flow__sum_contexts(struct sp_flow *flow)
{
	const struct sp_counts *counts = flow->counts;

	free(flow->inclusive);
	flow->inclusive = sp_new_array(flow->inclusive, counts->contexts.nr);
	sp_map__for_each(ip_count, &counts->ip_counts)
		sp_sat_add_to(&flow->inclusive[sp_context_key__context(ip_count->key)],
			      ip_count->value);
	for (u32 id = counts->contexts.nr; --id;)
		sp_sat_add_to(&flow->inclusive[counts->contexts.v[id].parent], flow->inclusive[id]);
}

static void collect_sampled_insns(struct sp_flow *flow)
{
	const struct sp_counts *counts = flow->counts;
	struct sp_deferred_adder adder = {};

	sp_map__for_each(ip_count, &counts->ip_counts)
		sp_deferred_adder__add(&adder, &flow->insn_index, sp_context_key__pc(ip_count->key),
				       ip_count->value);
	for (u32 id = 1; id < counts->contexts.nr; id++) {
		if (flow->inclusive[id])
			sp_deferred_adder__add(&adder, &flow->insn_index,
					       counts->contexts.v[id].call, 0);
	}
	sp_deferred_adder__flush(&adder);
	sp_map__for_each(entry, &flow->insn_index)
		sp_vec__push(&flow->sampled_insns,
			     { .pc = entry->key, .block = SP_NO_BLOCK, .weight = entry->value });
	sp_vec__sort_by(&flow->sampled_insns, pc);
	sp_vec__for_each(insn, &flow->sampled_insns)
		*sp_map__findnew(&flow->insn_index, insn->pc) = 1 + insn - flow->sampled_insns.v;
}

void sp_flow__exit(struct sp_flow *flow)
{
	sp_vec__for_each(function, &flow->functions) {
		sp_vec__free(&function->blocks);
		sp_vec__free(&function->edges);
		sp_flow_network__exit(&function->network);
		free(function->counts);
		free(function->call_priors);
	}
	sp_vec__free(&flow->functions);
	sp_vec__free(&flow->entries);
	sp_vec__free(&flow->calls);
	sp_vec__free(&flow->sampled_insns);
	sp_map__exit(&flow->insn_index);
	sp_map__exit(&flow->missing_callers);
	sp_map__exit(&flow->missing_tail_callers);
	free(flow->likelihoods);
	free(flow->inclusive);
}

void sp_flow__init(struct sp_flow *flow, struct sp_counts *counts, const struct sp_program *program)
{
	*flow = (struct sp_flow){
		.program = program,
		.counts = counts,
		.period = (double)(counts->weight ?: 1) / (counts->samples ?: 1),
	};

	sp_flow__sum_contexts(flow);
	collect_sampled_insns(flow);
}
