// SPDX-License-Identifier: GPL-2.0
/*
 * The likelihood of a hot block's count, given the distribution of its samples over its
 * instructions.
 *
 * A CPU retires a few instructions per cycle, in order, and takes an interrupt after its oldest one
 * retires. So an instruction's samples are its count times its delay: the mean number of cycles for
 * which it is the second oldest. Delays are strongly constrained. The delay after a simple
 * instruction is seldom above 1, which bounds the count from below, and the delay after seven
 * instructions without any is seldom below 1, which bounds it from above. A stall is a single large
 * delay, and carries almost no information.
 *
 * retire-delays.h has the distribution of delays by an instruction's retire class and its lag, the
 * sum of the preceding delays. From it, each hot block gets the log-likelihood of its samples at
 * each count near its current one.
 */
#include "util/sprofgen/inference/model.h"

#include <math.h>

#include "util/debug.h"
#include "util/sprofgen/base/worker-pool.h"

enum retire_class {
	RETIRE_CLASS_SIMPLE,  /* the first four: after an instruction of that kind */
	RETIRE_CLASS_MEMORY,
	RETIRE_CLASS_LOAD,
	RETIRE_CLASS_SLOW,
	RETIRE_CLASS_BRANCH,  /* conditional; often fused with its comparison */
	RETIRE_CLASS_BRANCH_ON_LOAD,
	RETIRE_CLASS_TARGET,  /* first in a block */
	RETIRE_CLASS_CALLED,  /* the same, after a call or a return */
	RETIRE_CLASS_SECOND,  /* second in a block, where a misprediction shows */
	RETIRE_CLASS__NR,
};

#include "util/sprofgen/inference/retire-delays.h"

/* Counts, delays and means lie on a grid: index i is the value exp(i * GRID_STEP). */
#define GRID_STEP (1.0 / 3)
#define NR_DELAYS 32
#define MIN_DELAY_INDEX (-18)
#define NR_POINTS 15
/* In samples per cycle. Below the minimum, there are too few samples for this model. */
#define MIN_HOT_COUNT 0.5
#define MAX_HOT_COUNT 1e9
/* The grid of means covers the product of any delay and any point of a likelihood. */
#define MIN_MEAN_INDEX (-28)
#define NR_MEANS 112

/* Number of preceding instructions in a lag, and the delay in cycles of one that is unknown. */
#define LAG_WINDOW 7
#define DEFAULT_DELAY 0.3
/* Passes that propagate delays along the edges. */
#define NR_SWEEPS 4
#define BLOCKS_PER_TASK 256

/* The inverse of the relative variance of a mean; it smooths over the gaps of the grid. */
#define NEG_BINOMIAL_SHAPE 25
/* Added to an instruction's likelihood, which bounds the influence of an outlier. */
#define MIN_PROBABILITY 1e-5
/*
 * Weight of one instruction's log-likelihood. It is below 1 because delays are correlated, most of
 * all in the first two instructions of a block.
 */
#define LIKELIHOOD_WEIGHT 0.28
#define BLOCK_START_WEIGHT 0.1
/*
 * The slope of the log-prior over log(count), per instruction, is PRIOR_SLOPE - HOT_PRIOR_PENALTY *
 * log(1 + count / (HOT_PRIOR_FRACTION * executed instructions)): the highest estimates are more
 * often too high than too low.
 */
#define HOT_PRIOR_PENALTY 0.05
#define HOT_PRIOR_FRACTION 0.01
#define PRIOR_SLOPE 0.02
/*
 * A likelihood need not be concave, so these add curvature to bound a Newton step: the first per
 * square root of the number of instructions, the second per unit of slope.
 */
#define MIN_CURVATURE 0.1
#define SLOPE_DAMPING 0.55

struct sp_log_likelihood {
	int first;   /* grid index of points[0] */
	float min_curvature;
	float points[NR_POINTS]; /* log-likelihoods */
};

/* The delays of the preceding instructions, the latest first. */
struct delays {
	float cycles[LAG_WINDOW];
};

/* A hot block or, without instructions, the node that joins a function's returns. */
struct node {
	u32 pc, first_insn, nr_insns;
	double count;
	struct delays before, after;
};

struct row {
	float by_mean[NR_MEANS];
};

struct insn {
	u32 retire_class, samples, row;
};

struct link {
	u32 to, from;
	double count;
};

struct retire_model {
	struct sp_flow *flow;
	float probabilities[RETIRE_CLASS__NR][ARRAY_SIZE(lag_limits)][NR_DELAYS];
	/* For a number of samples, its likelihood at each mean. */
	DECLARE_VEC(struct row) rows;
	struct sp_map row_index;	 /* by 1 + that number, 1 + the index */
	DECLARE_VEC(struct insn) insns;
	/* The first is unused. Then come the blocks, and then the functions. */
	DECLARE_VEC(struct node) nodes;
	DECLARE_VEC(struct link) links;
	u32 nr_blocks;
	double executed_insns;  /* instructions; never 0 */
};

static void expand_table(const u8 *neg_log_probs, float *probabilities)
{
	for (u32 i = 0, knot = 0; i < NR_DELAYS; i++) {
		double fraction;

		if (i > delay_knots[knot + 1])
			knot++;
		fraction = (double)(i - delay_knots[knot]) /
			   (delay_knots[knot + 1] - delay_knots[knot]);
		probabilities[i] = exp(-((1 - fraction) * neg_log_probs[knot] +
					 fraction * neg_log_probs[knot + 1]) /
				       10);
	}
}

/* Returns the row for @samples, which has the negative binomial likelihood of each mean. */
static u32 findnew_row(struct retire_model *model, u32 samples)
{
	u64 *index = sp_map__findnew(&model->row_index, 1 + samples);
	struct row *row;

	if (*index)
		return *index - 1;
	row = sp_vec__extend(&model->rows, 1);
	*index = model->rows.nr;
	for (int i = 0; i < NR_MEANS; i++) {
		double mean = exp((MIN_MEAN_INDEX + i) * GRID_STEP),
		       total = samples + NEG_BINOMIAL_SHAPE;

		/* The minimum keeps products from becoming denormal, which is slow. */
		row->by_mean[i] = 1e-20 + exp(samples * log(mean / (samples ?: 1)) -
					      total * log((mean + NEG_BINOMIAL_SHAPE) / total));
	}
	return *index - 1;
}

static enum retire_class get_next_retire_class(const struct sp_flow_block *block, u32 pc, u32 next,
					       enum sp_insn_class insn_class)
{
	if (insn_class == SP_CLASS_SLOW)
		return RETIRE_CLASS_SLOW;
	if (pc == block->start)
		return insn_class == SP_CLASS_LOAD ? RETIRE_CLASS_LOAD : RETIRE_CLASS_SECOND;
	if (next == block->last && block->kind == SP_INSN_COND)
		return insn_class == SP_CLASS_LOAD ? RETIRE_CLASS_BRANCH_ON_LOAD :
						     RETIRE_CLASS_BRANCH;
	if (insn_class == SP_CLASS_LOAD || insn_class == SP_CLASS_NUMERIC)
		return RETIRE_CLASS_LOAD;
	return insn_class == SP_CLASS_STORE || insn_class == SP_CLASS_STACK_LOAD ?
		       RETIRE_CLASS_MEMORY :
		       RETIRE_CLASS_SIMPLE;
}

static void add_node(struct retire_model *model, const struct sp_flow_block *block, double count,
		     enum retire_class retire_class)
{
	const struct sp_flow *flow = model->flow;
	struct sp_insn_cache *insn_cache = flow->program->insn_cache;
	struct node node = { .pc = block->start, .first_insn = model->insns.nr, .count = count };
	const struct sp_sampled_insn *sampled = flow->sampled_insns.v + block->first_insn;
	const struct sp_sampled_insn *end = sampled + block->nr_sampled_insns;

	for (u32 pc = block->start; pc && pc <= block->last;
	     pc = sp_insn_cache__get_next_pc(insn_cache, pc)) {
		u32 samples = 0;

		for (; sampled < end && sampled->pc <= pc; sampled++)
			samples =
				fmin(samples + sampled->weight / flow->period + 0.5, MAX_HOT_COUNT);
		sp_vec__push(&model->insns, { .retire_class = retire_class,
					      .samples = samples,
					      .row = findnew_row(model, samples) });
		retire_class = get_next_retire_class(block, pc,
						     sp_insn_cache__get_next_pc(insn_cache, pc),
						     sp_insn_cache__get_class(insn_cache, pc));
		node.nr_insns++;
	}
	model->executed_insns += count * node.nr_insns;
	sp_vec__push(&model->nodes, node);
}

static void add_nodes(struct retire_model *model, const struct sp_flow_function *function)
{
	bool returned = false;

	sp_vec__for_each(block, &function->blocks) {
		double count = function->counts[block - function->blocks.v];
		bool called = returned || block->start == model->flow->entries.v[block->entry].pc;

		block->likelihood =
			count >= MIN_HOT_COUNT && count <= MAX_HOT_COUNT ? model->nodes.nr : 0;
		if (block->likelihood)
			add_node(model, block, count,
				 called ? RETIRE_CLASS_CALLED : RETIRE_CLASS_TARGET);
		returned = sp_insn_kind__is_call(block->kind);
	}
}

static u32 get_block_node(const struct sp_flow_function *function, u32 block)
{
	return block == SP_NO_BLOCK ? 0 : function->blocks.v[block].likelihood;
}

static void add_link(struct retire_model *model, u32 from, u32 to, double count)
{
	if (from && to)
		sp_vec__push(&model->links, { .to = to, .from = from, .count = count });
}

static void link_edges(struct retire_model *model, const struct sp_flow_function *function)
{
	sp_vec__for_each(edge, &function->edges) {
		u32 from = get_block_node(function, edge->from),
		    to = get_block_node(function, edge->to);

		if (!from || sp_insn_kind__is_call(function->blocks.v[edge->from].kind))
			continue;
		if (function->blocks.v[edge->from].kind == SP_INSN_RETURN)
			to = model->nodes.nr;
		add_link(model, from, to, function->counts[edge->arc]);
	}
	sp_vec__push(&model->nodes, {});
}

static void link_call(struct retire_model *model, const struct sp_flow_call *call)
{
	const struct sp_flow *flow = model->flow;
	const struct sp_flow_entry *entry = &flow->entries.v[sp_flow_call__get_entry(call)];
	const struct sp_flow_function *caller = &flow->functions.v[sp_flow_call__get_caller(call)];
	u32 return_block = caller->edges.v[caller->blocks.v[call->block].first_edge].to;
	double count = sp_flow__get_call_count(flow, call);

	add_link(model, get_block_node(caller, call->block),
		 get_block_node(&flow->functions.v[entry->function], entry->block), count);
	add_link(model, model->nr_blocks + entry->function, get_block_node(caller, return_block),
		 count);
}

static void push_delay(struct delays *delays, float delay)
{
	memmove(delays->cycles + 1, delays->cycles, sizeof(delays->cycles) - sizeof(delay));
	delays->cycles[0] = delay;
}

/* Sets the delays before each node to the weighted mean of those after its predecessors. */
static void propagate_delays(struct retire_model *model)
{
	const struct link *links = model->links.v;
	size_t position = 0;

	sp_vec__for_each(node, &model->nodes) {
		const struct insn *insns = model->insns.v + node->first_insn;
		double sums[LAG_WINDOW] = {}, known = 0, total;

		for (; position < model->links.nr && model->nodes.v + links[position].to == node;
		     position++) {
			const struct node *from = &model->nodes.v[links[position].from];

			known += links[position].count;
			for (int i = 0; i < LAG_WINDOW; i++)
				sums[i] += links[position].count * from->after.cycles[i];
		}
		total = fmax(known, node->count) ?: 1;
		for (int i = 0; i < LAG_WINDOW; i++)
			node->before.cycles[i] =
				(sums[i] + (total - known) * DEFAULT_DELAY) / total;
		node->after = node->before;
		for (u32 i = max_t(u32, node->nr_insns, LAG_WINDOW) - LAG_WINDOW;
		     i < node->nr_insns; i++)
			push_delay(&node->after, insns[i].samples / node->count);
	}
}

static float get_lag(const struct delays *delays)
{
	float lag = 0;

	for (int i = 0; i < LAG_WINDOW; i++)
		lag += delays->cycles[i];
	return lag;
}

/* Sums in four lanes, so that the compiler can vectorize the loop. */
static float dot_product(const float *a, const float *b)
{
	float lanes[4] = {};

	for (int i = 0; i < NR_DELAYS; i += 4) {
		for (int lane = 0; lane < 4; lane++)
			lanes[lane] += a[i + lane] * b[i + lane];
	}
	return lanes[0] + lanes[1] + lanes[2] + lanes[3];
}

static void compute_likelihood(const struct retire_model *model, const struct node *node,
			       struct sp_log_likelihood *likelihood)
{
	struct delays delays = node->before;
	double counts[NR_POINTS], prior = 0;

	likelihood->first = lround(log(node->count) / GRID_STEP) - NR_POINTS / 2;
	likelihood->min_curvature = MIN_CURVATURE * sqrt(node->nr_insns);
	for (int i = 0; i < NR_POINTS; i++) {
		counts[i] = exp((likelihood->first + i) * GRID_STEP);
		prior += PRIOR_SLOPE -
			 HOT_PRIOR_PENALTY *
				 log1p(counts[i] / (HOT_PRIOR_FRACTION * model->executed_insns));
		likelihood->points[i] = prior * GRID_STEP * node->nr_insns;
	}
	for (u32 nr = 0; nr < node->nr_insns; nr++) {
		const struct insn *insn = &model->insns.v[node->first_insn + nr];
		const float *means = model->rows.v[insn->row].by_mean + likelihood->first +
				     MIN_DELAY_INDEX - MIN_MEAN_INDEX;
		double lag_samples = get_lag(&delays) * node->count;
		float weight = nr < 2 ? BLOCK_START_WEIGHT : LIKELIHOOD_WEIGHT;

		for (int i = 0, lag = ARRAY_SIZE(lag_limits) - 1; i < NR_POINTS; i++) {
			while (lag && lag_samples < lag_limits[lag - 1] * counts[i])
				lag--;
			likelihood->points[i] +=
				weight *
				logf(MIN_PROBABILITY +
				     dot_product(model->probabilities[insn->retire_class][lag],
						 means + i));
		}
		push_delay(&delays, insn->samples / node->count);
	}
}

static void compute_likelihoods_task(void *arg, size_t task, unsigned int worker __maybe_unused)
{
	const struct retire_model *model = arg;
	size_t first = 1 + task * BLOCKS_PER_TASK;

	for (size_t i = first; i < min_t(size_t, first + BLOCKS_PER_TASK, model->nr_blocks); i++)
		compute_likelihood(model, &model->nodes.v[i], &model->flow->likelihoods[i]);
}

/* Prints the data to which tests/bench/fit-delays fits retire-delays.h. */
static void print_insns(const struct retire_model *model)
{
	pr_debug3("sprofgen: address, retire class, samples, samples of the lag\n");
	sp_vec__for_each(node, &model->nodes) {
		struct delays delays = node->before;

		for (u32 i = 0; i < node->nr_insns; i++) {
			const struct insn *insn = &model->insns.v[node->first_insn + i];

			pr_debug3(
				"sprofgen: insn %llu %u %u %g\n",
				(unsigned long long)model->flow->program->insn_cache->image->base +
					node->pc,
				insn->retire_class, insn->samples, get_lag(&delays) * node->count);
			push_delay(&delays, insn->samples / node->count);
		}
	}
}

void sp_flow__compute_likelihoods(struct sp_flow *flow, unsigned int jobs)
{
	struct retire_model model = { .flow = flow, .executed_insns = 1 };

	for (int retire_class = 0; retire_class < RETIRE_CLASS__NR; retire_class++) {
		for (size_t lag = 0; lag < ARRAY_SIZE(lag_limits); lag++)
			expand_table(delay_neg_log_probs[retire_class][lag],
				     model.probabilities[retire_class][lag]);
	}
	sp_vec__get_or_grow(&model.nodes, 0);
	sp_vec__for_each(function, &flow->functions)
		add_nodes(&model, function);
	model.nr_blocks = model.nodes.nr;
	sp_vec__for_each(function, &flow->functions)
		link_edges(&model, function);
	sp_vec__for_each(call, &flow->calls) {
		if (!call->is_tail)
			link_call(&model, call);
	}
	sp_vec__sort_by(&model.links, to);
	for (int i = 0; i < NR_SWEEPS; i++)
		propagate_delays(&model);
	if (verbose >= 3)
		print_insns(&model);

	free(flow->likelihoods);
	flow->likelihoods = sp_new_array(flow->likelihoods, model.nr_blocks);
	sp_worker_pool__run(jobs, DIV_ROUND_UP(model.nr_blocks, BLOCKS_PER_TASK),
			    compute_likelihoods_task, &model);

	sp_map__exit(&model.row_index);
	sp_vec__free(&model.rows);
	sp_vec__free(&model.insns);
	sp_vec__free(&model.nodes);
	sp_vec__free(&model.links);
}

struct sp_newton_terms sp_flow__get_newton_terms(const struct sp_flow *flow,
						 const struct sp_flow_block *block, double count)
{
	const struct sp_log_likelihood *likelihood = &flow->likelihoods[block->likelihood];
	double position =
		fmin(fmax(log(count) / GRID_STEP - likelihood->first, 1), NR_POINTS - 2.001);
	const float *points = likelihood->points + (int)position;
	double below = (points[1] - points[-1]) / (2 * GRID_STEP);
	double above = (points[2] - points[0]) / (2 * GRID_STEP);
	double slope = below + (position - (int)position) * (above - below);

	return (struct sp_newton_terms){
		.gradient = slope,
		.curvature = fmax(below - above, 0) / GRID_STEP + SLOPE_DAMPING * fabs(slope) +
			     likelihood->min_curvature,
	};
}
