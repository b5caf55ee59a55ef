// SPDX-License-Identifier: GPL-2.0
/*
 * Builds the call graph. Direct calls come from the code, and indirect calls from callchains. Frame
 * pointer unwinding omits the caller of a function that has not set up its frame, in a prolog or a
 * leaf, so a call can appear to lead to its callee's callee.
 */
#include "util/sprofgen/inference/model.h"

/* Maximum number of calls of one function that are searched for a missing caller. */
#define MAX_CALLERS 256
/* Assumed cost of a callee without samples, whose code is not analyzed; in units of cost. */
#define UNSAMPLED_CALLEE_COST 15

struct finder {
	struct sp_flow *flow;
	struct sp_map entry_index;  /* by pc, 1 + the index */
	/* By sp_pack_u32_pair(call pc, entry), the weight of the samples that have that pair. */
	struct sp_map observed;
	/*
	 * By sp_pack_u32_pair(call pc, function): nonzero if the function was itself in a call
	 * under it, and so had a frame.
	 */
	struct sp_map confirmed;
	DECLARE_VEC(struct sp_flow_call) indirect;
};

static void read_callchains(struct finder *finder)
{
	const struct sp_flow *flow = finder->flow;
	const struct sp_context *contexts = flow->counts->contexts.v;
	const struct sp_sampled_insn *insn;
	struct sp_deferred_adder adder = {};

	for (u32 id = 1; id < flow->counts->contexts.nr; id++) {
		u32 call = contexts[contexts[id].parent].call;

		sp_flow__prefetch_context(flow, id);
		insn = call && flow->inclusive[id] ?
			       sp_flow__find_sampled_insn(flow, contexts[id].call) :
			       NULL;
		if (!insn)
			continue;
		sp_deferred_adder__add(&adder, &finder->observed,
				       sp_pack_u32_pair(call, insn->entry), flow->inclusive[id]);
		sp_deferred_adder__add(&adder, &finder->confirmed,
				       sp_pack_u32_pair(call, insn->function), 1);
	}
	sp_map__for_each(ip_count, &flow->counts->ip_counts) {
		u32 call = contexts[sp_context_key__context(ip_count->key)].call;

		insn = call ? sp_flow__find_sampled_insn(flow, sp_context_key__pc(ip_count->key)) :
			      NULL;
		if (insn)
			sp_deferred_adder__add(&adder, &finder->observed,
					       sp_pack_u32_pair(call, insn->entry),
					       ip_count->value);
	}
	sp_deferred_adder__flush(&adder);
}

/* Returns false if @target has no graph. */
static bool add_direct_call(struct finder *finder, u32 function, u32 block, u32 arc, u32 target)
{
	struct sp_flow *flow = finder->flow;
	u32 pc = flow->functions.v[function].blocks.v[block].last;
	u64 entry = sp_map__get(&finder->entry_index, target);

	if (!entry)
		return false;
	sp_vec__push(&flow->calls, {
		.key = sp_pack_u32_pair(entry - 1, function),
		.pc = pc,
		.block = block,
		.arc = arc,
		.is_tail = sp_insn_cache__get_kind(flow->program->insn_cache, pc) != SP_INSN_CALL,
		.weight = sp_map__get(&finder->observed, sp_pack_u32_pair(pc, entry - 1)),
		.fraction = 1,
	});
	return true;
}

static void find_direct_calls(struct finder *finder, u32 index)
{
	struct sp_flow_function *function = &finder->flow->functions.v[index];

	sp_vec__for_each(block, &function->blocks) {
		u32 id = block - function->blocks.v, target;

		if (block->kind != SP_INSN_CALL)
			continue;
		target = sp_insn_cache__get_target(finder->flow->program->insn_cache, block->last);
		/* A callee that is called often would have samples. */
		if (!add_direct_call(finder, index, id, id, target) &&
		    sp_insn_cache__get_size(finder->flow->program->insn_cache, target))
			block->cost += UNSAMPLED_CALLEE_COST;
	}
	sp_vec__for_each(edge, &function->edges) {
		if (edge->to == SP_NO_BLOCK)
			add_direct_call(finder, index, edge->from, edge->arc, edge->target);
	}
}

static int cmp_calls(const void *a, const void *b, void *arg __maybe_unused)
{
	const struct sp_flow_call *x = a, *y = b;

	return sp_cmp(x->key, y->key) ?: sp_cmp(x->pc, y->pc);
}

/* Returns 1 + the entry that the direct call at pc @call leads to, or 0. */
static u32 get_direct_callee(const struct finder *finder, u32 call)
{
	struct sp_insn_cache *insn_cache = finder->flow->program->insn_cache;

	return sp_insn_cache__get_kind(insn_cache, call) != SP_INSN_CALL ?
		       0 :
		       sp_map__get(&finder->entry_index,
				   sp_insn_cache__get_target(insn_cache, call));
}

/* @callee is 1 + an entry. Returns 1 + its function if that calls or jumps to @entry, or 0. */
static u32 find_intermediate_caller(const struct sp_flow *flow, u32 callee, u32 entry)
{
	const struct sp_flow_call *call;
	u64 key;

	if (!callee || callee - 1 == entry)
		return 0;
	key = sp_pack_u32_pair(entry, flow->entries.v[callee - 1].function);
	call = sp_vec__find_le(&flow->calls, key, key);
	return call && call->key == key ? 1 + sp_flow_call__get_caller(call) : 0;
}

/* Returns 1 + the function that the call at pc @call leads to and that calls @entry, or 0. */
static u32 find_missing_caller(const struct finder *finder, u32 call, u32 entry)
{
	const struct sp_flow *flow = finder->flow;
	u32 callee = get_direct_callee(finder, call), missing;
	size_t i;

	if (callee == 1 + entry ||
	    sp_map__get(&finder->confirmed,
			sp_pack_u32_pair(call, flow->entries.v[entry].function)))
		return 0;
	missing = find_intermediate_caller(flow, callee, entry);
	i = sp_vec__lower_bound(&flow->calls, key, sp_pack_u32_pair(entry, 0));
	/*
	 * An indirect call or a tail call can lead to any function observed directly under @call.
	 */
	for (size_t end = min(flow->calls.nr, i + MAX_CALLERS);
	     !missing && i < end && sp_flow_call__get_entry(&flow->calls.v[i]) == entry; i++) {
		u32 caller = sp_flow_call__get_caller(&flow->calls.v[i]);

		if (sp_map__get(&finder->confirmed, sp_pack_u32_pair(call, caller)))
			missing = 1 + caller;
	}
	return missing;
}

static void find_indirect_calls(struct finder *finder)
{
	struct sp_flow *flow = finder->flow;
	struct sp_map totals = {};

	sp_map__for_each(observed, &finder->observed) {
		u32 pc = sp_u32_pair__first(observed->key);
		u32 entry = sp_u32_pair__second(observed->key);
		const struct sp_sampled_insn *insn = sp_flow__find_sampled_insn(flow, pc);

		if (insn &&
		    sp_insn_cache__get_kind(flow->program->insn_cache, pc) ==
			    SP_INSN_CALL_INDIRECT &&
		    !find_missing_caller(finder, pc, entry)) {
			sp_vec__push(&finder->indirect, {
				.key = sp_pack_u32_pair(entry, insn->function),
				.pc = pc,
				.block = insn->block,
				.arc = insn->block,
				.weight = observed->value,
			});
			sp_sat_add_to(sp_map__findnew(&totals, pc), observed->value);
		}
	}
	sp_vec__for_each(call, &finder->indirect) {
		call->fraction = (double)call->weight / (sp_map__get(&totals, call->pc) ?: 1);
		sp_vec__push(&flow->calls, *call);
	}
	sp_map__exit(&totals);
}

/* Runs after find_indirect_calls(), as the missing caller can have made an indirect call. */
static void collect_missing_callers(struct finder *finder)
{
	sp_map__for_each(observed, &finder->observed) {
		u32 call = sp_u32_pair__first(observed->key);
		u32 entry = sp_u32_pair__second(observed->key);
		u32 missing = find_missing_caller(finder, call, entry);
		u32 tail_caller = find_intermediate_caller(finder->flow,
							   get_direct_callee(finder, call), entry);

		if (missing)
			*sp_map__findnew(&finder->flow->missing_callers, observed->key) = missing;
		if (tail_caller && finder->flow->entries.v[entry].jumped_to)
			*sp_map__findnew(&finder->flow->missing_tail_callers, observed->key) =
				tail_caller;
	}
}

void sp_flow__find_calls(struct sp_flow *flow)
{
	struct finder finder = { .flow = flow };

	sp_vec__for_each(entry, &flow->entries)
		*sp_map__findnew(&finder.entry_index, entry->pc) = 1 + entry - flow->entries.v;
	read_callchains(&finder);
	for (u32 i = 0; i < flow->functions.nr; i++)
		find_direct_calls(&finder, i);
	sp_vec__for_each(call, &flow->calls) {
		flow->entries.v[sp_flow_call__get_entry(call)].called = true;
		flow->entries.v[sp_flow_call__get_entry(call)].jumped_to |= call->is_tail;
	}
	sp_vec__sort(&flow->calls, cmp_calls, NULL);
	find_indirect_calls(&finder);
	sp_vec__sort(&flow->calls, cmp_calls, NULL);
	collect_missing_callers(&finder);

	sp_map__exit(&finder.entry_index);
	sp_map__exit(&finder.observed);
	sp_map__exit(&finder.confirmed);
	sp_vec__free(&finder.indirect);
}
