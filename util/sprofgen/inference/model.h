/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flow model, which the passes of sp_infer_flow() share.
 *
 * A block's expected number of samples is its count times its cost in cycles, so a count is in
 * samples per cycle: the samples that an instruction of one cycle would get. Flow conservation
 * ties the counts of a function together, and calls tie the functions together. For example:
 *
 *            A           block   cycles   samples   samples / cycles   fitted count
 *           / \            A       2        200          100               100
 *          B   C           B       3        210           70                71
 *           \ /            C       1         20           20                29
 *            D             D       4        400          100               100
 *
 * The direct estimates violate A = B + C by 10. The fit assigns most of that to the block whose
 * estimate has the largest variance; here that is taken to be C, the shortest. A block without any
 * sample gets a count in the same way. If the function's callers execute their calls 90 times,
 * both sides move toward each other in inverse proportion to their precision. (The figures
 * illustrate the method; fit.c has the variances.)
 *
 *   graph.c         the blocks that can have run in each function, and their costs
 *   calls.c         the call graph, from the code and from callchains
 *   retire-model.c  the likelihood of a hot block's count, from its samples by instruction
 *   fit.c           the counts that best explain the samples
 *   contexts.c      those counts as ranges, distributed over the calling contexts
 *
 * All arrays are in address order, and weights stay integers while they are summed by id, so the
 * result does not depend on the order of the input.
 */
#ifndef __SPROFGEN_INFERENCE_MODEL_H
#define __SPROFGEN_INFERENCE_MODEL_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/inference/least-squares.h"
#include "util/sprofgen/program/cfg.h"

/**
 * struct sp_flow_block - a basic block, or a dispatch block that joins indirect jumps
 * @start: pc of its first instruction; SP_PC_NONE in a dispatch block
 * @last: pc of its last instruction; SP_PC_NONE in a dispatch block
 * @first_edge: index of its first outgoing edge in sp_flow_function.edges
 * @nr_edges: number of outgoing edges
 * @first_insn: index of its first element of sp_flow.sampled_insns
 * @nr_sampled_insns: number of those elements
 * @entry: index in sp_flow.entries of the entry from which it is reached
 * @likelihood: index in sp_flow.likelihoods; 0 unless the block is hot
 * @kind: kind of its last instruction
 * @has_load: it loads from memory other than the stack
 * @samples: number of samples in it
 * @cost: sum of its instructions' costs, each weighted by the reliability of that cost. An
 *	average instruction costs about 1
 * @evidence: sum of its instructions' samples, with the same weights
 * @penalty_decay: fraction of a misprediction penalty that extends past the block
 * @mispredict_exposure: expected mispredictions shortly before each execution
 */
struct sp_flow_block {
	u32 start, last;
	u32 first_edge, nr_edges;
	u32 first_insn, nr_sampled_insns;
	u32 entry;
	u32 likelihood;
	enum sp_insn_kind kind;
	bool has_load;
	double samples;
	double cost, evidence;
	double penalty_decay;
	double mispredict_exposure;
};

/**
 * struct sp_flow_edge - a control-flow edge
 * @from: source block, or SP_NO_BLOCK for an entry of the function
 * @to: target block, or SP_NO_BLOCK for an exit
 * @target: pc of the target
 * @arc: its arc in the network, which is a block's arc if the two counts must be equal
 * @prior: pseudo-count, in samples, of the prior for its branch probability
 */
struct sp_flow_edge {
	u32 from, to;
	u32 target;
	u32 arc;
	double prior;
};

/* A Gaussian in canonical form, so that a product is a sum. All zeroes is no information. */
struct sp_gaussian {
	double precision; /* 1 / variance */
	double weighted_mean; /* mean / variance */
};

/**
 * struct sp_flow_function - the part of a sampled function that can have run
 * @blocks: its blocks; block i is arc i of @network
 * @edges: its edges, sorted by source
 * @network: the flow conservation constraints
 * @counts: by arc, the current estimate in samples per cycle
 * @call_priors: by arc, the product of the messages from callers and callees
 * @samples: number of samples in it
 * @cpi_scale: its time per unit of cost, relative to the default
 * @mispredict_scale: its misprediction penalty, relative to the default
 */
struct sp_flow_function {
	DECLARE_VEC(struct sp_flow_block) blocks;
	DECLARE_VEC(struct sp_flow_edge) edges;
	struct sp_flow_network network;
	double *counts;
	struct sp_gaussian *call_priors;
	double samples;
	double cpi_scale, mispredict_scale;
};

/**
 * struct sp_flow_entry - a point where control enters a function
 * @pc: its pc
 * @function: index in sp_flow.functions
 * @arc: the arc that counts the entries
 * @block: the block at @pc
 * @called: some direct call or tail call leads here
 * @jumped_to: some tail call leads here
 * @message: the last message from its calls
 */
struct sp_flow_entry {
	u32 pc, function, arc, block;
	bool called;
	bool jumped_to;
	struct sp_gaussian message;
};

/**
 * struct sp_flow_call - a call or tail call of a function that has a graph
 * @key: sp_pack_u32_pair() of the callee's entry and the calling function
 * @pc: pc of the call instruction
 * @block: the caller's block that it ends
 * @arc: the caller's arc that counts it
 * @is_tail: it is a jump
 * @weight: weight of the samples whose callchain has this call
 * @fraction: its fraction of the count of @arc; below 1 only for an indirect call
 * @message: the last message from the callee
 */
struct sp_flow_call {
	u64 key;
	u32 pc, block, arc;
	bool is_tail;
	u64 weight;
	double fraction;
	struct sp_gaussian message;
};

/**
 * struct sp_sampled_insn - an instruction that is a sample IP, or a call in a callchain
 * @pc: its pc
 * @function: index in sp_flow.functions
 * @block: its block, or SP_NO_BLOCK if it is in no graph
 * @entry: the entry of @block
 * @weight: weight of the samples at @pc itself
 */
struct sp_sampled_insn {
	u32 pc;
	u32 function, block;
	u32 entry;
	u64 weight;
};

/* The terms of a Newton step for the logarithm of a count or of a scale factor. */
struct sp_newton_terms {
	double gradient, curvature;
};

/**
 * struct sp_flow - the model of one binary; it owns everything but @program and @counts
 * @program: the binary
 * @counts: the input, and the output
 * @period: mean weight of a sample
 * @inclusive: by context, the weight of the samples in it and in all its descendants
 * @sampled_insns: sorted by pc
 * @insn_index: by pc, 1 + the index in @sampled_insns
 * @functions: the functions that have samples
 * @entries: the entries of @functions
 * @calls: sorted by key, then by pc
 * @missing_callers: by sp_pack_u32_pair(call pc, entry), 1 + the function that callchains omit
 *	between the two
 * @missing_tail_callers: the same, where that function is the call's target and reaches the
 *	entry by a tail call
 * @likelihoods: for hot blocks; see retire-model.c
 */
struct sp_flow {
	const struct sp_program *program;
	struct sp_counts *counts;
	double period;
	u64 *inclusive;
	DECLARE_VEC(struct sp_sampled_insn) sampled_insns;
	struct sp_map insn_index;
	DECLARE_VEC(struct sp_flow_function) functions;
	DECLARE_VEC(struct sp_flow_entry) entries;
	DECLARE_VEC(struct sp_flow_call) calls;
	struct sp_map missing_callers;
	struct sp_map missing_tail_callers;
	struct sp_log_likelihood *likelihoods;
};

/* Returns the index of the callee's entry in sp_flow.entries. */
static inline u32 sp_flow_call__get_entry(const struct sp_flow_call *call)
{
	return sp_u32_pair__first(call->key);
}

/* Returns the index of the calling function in sp_flow.functions. */
static inline u32 sp_flow_call__get_caller(const struct sp_flow_call *call)
{
	return sp_u32_pair__second(call->key);
}

/* Returns NULL unless @pc was sampled and is in a graph. */
static inline struct sp_sampled_insn *sp_flow__find_sampled_insn(const struct sp_flow *flow, u32 pc)
{
	u64 index = sp_map__get(&flow->insn_index, pc);

	if (!index || flow->sampled_insns.v[index - 1].block == SP_NO_BLOCK)
		return NULL;
	return &flow->sampled_insns.v[index - 1];
}

/* In a loop over contexts, prefetches what sp_flow__find_sampled_insn() needs for later calls. */
static __always_inline void sp_flow__prefetch_context(const struct sp_flow *flow, u32 context)
{
	const struct sp_counts *counts = flow->counts;
	const struct sp_context *ahead = counts->contexts.v + context;

	if (counts->contexts.nr - context <= 16)
		return;
	sp_map__prefetch(&flow->insn_index, ahead[16].call);
	__builtin_prefetch(flow->sampled_insns.v + sp_map__get(&flow->insn_index, ahead[8].call));
}

static inline double sp_flow__get_call_count(const struct sp_flow *flow,
					     const struct sp_flow_call *call)
{
	return call->fraction * flow->functions.v[sp_flow_call__get_caller(call)].counts[call->arc];
}

/* Initializes @flow with the sampled instructions of @counts, and no functions yet. */
void sp_flow__init(struct sp_flow *flow, struct sp_counts *counts,
		   const struct sp_program *program);
void sp_flow__exit(struct sp_flow *flow);
/* Recomputes sp_flow.inclusive from the IP samples. */
void sp_flow__sum_contexts(struct sp_flow *flow);

/* The passes, in the order in which they run. */
void sp_flow__build_graphs(struct sp_flow *flow);
void sp_flow__find_calls(struct sp_flow *flow);
void sp_flow__fit(struct sp_flow *flow, unsigned int jobs);
void sp_flow__write_ranges(struct sp_flow *flow);

/* Recomputes sp_flow.likelihoods for the blocks that are hot by the current counts. */
void sp_flow__compute_likelihoods(struct sp_flow *flow, unsigned int jobs);
/* Evaluates the log-likelihood of @block, which must have one, at @count. */
struct sp_newton_terms sp_flow__get_newton_terms(const struct sp_flow *flow,
						 const struct sp_flow_block *block, double count);

/**
 * sp_flow_function__refit() - fit the counts of one calling context of a fitted function
 * @function: the function; its counts do not change
 * @samples: by block, the samples in the context
 * @total_samples: by block, the samples in all contexts
 * @fraction: the sum of @samples divided by that of @total_samples
 * @counts: by arc, receives the context's counts. Where @samples are too few to differ
 *	significantly, these are proportional to the function's counts
 */
void sp_flow_function__refit(struct sp_flow_function *function, const double *samples,
			     const double *total_samples, double fraction, double *counts);

#endif /* __SPROFGEN_INFERENCE_MODEL_H */
