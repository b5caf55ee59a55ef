// SPDX-License-Identifier: GPL-2.0
/*
 * Fits the counts by damped Newton iteration.
 *
 * A block's expected samples are its count times its cost. They have Poisson noise and, however
 * many there are, the error of the cost: largest for a short block, and mostly positive, because of
 * stalls. Once the first rounds have identified the hot blocks, the retire model's likelihoods are
 * added for those. Each round linearizes the evidence at the current counts, adds a weak prior for
 * every branch, and solves for flow conservation. Between rounds, callers and callees exchange
 * Gaussian messages about the count of each call (belief propagation).
 */
#include "util/sprofgen/inference/model.h"

#include <math.h>

#include "util/sprofgen/base/worker-pool.h"

#define NR_ROUNDS 20
/* The first round with messages between functions, and the first with the retire model. */
#define FIRST_CALL_ROUND 3
#define FIRST_LIKELIHOOD_ROUND 6
/* Rounds between two computations of the retire model's likelihoods. */
#define LIKELIHOOD_INTERVAL 5
#define NR_REFIT_ROUNDS 8
#define FUNCTIONS_PER_TASK 256

/* Maximum factor by which a count changes in one round, which keeps the count positive. */
#define MAX_STEP 4
/* Fraction of a Newton step or message update that is applied. */
#define DAMPING 0.85
/* Curvature, in the logarithm of a count, that holds an arc without evidence at its value. */
#define REGULARIZATION 0.01
/* In samples per cycle. */
#define MIN_COUNT 1e-6

/* Cycles for one unit of sp_flow_block.cost. */
#define CYCLES_PER_COST 0.29
/* Weight of the static cost model in a hot block, from 0 to 1. */
#define COST_MODEL_WEIGHT 0.54
/* Block count, in samples per cycle, at which the retire model gets half of its full weight. */
#define HALF_WEIGHT_COUNT 0.6

/* In units of cost: a misprediction, and the code over which its penalty decays to 1/e. */
#define MISPREDICT_COST 12
#define MISPREDICT_DECAY_COST 3
/* In mispredictions per execution: the limit for a block, and the value after an indirect call. */
#define MAX_EXPOSURE 4
#define INDIRECT_CALL_EXPOSURE 0.7
/* Factor on the cost of a single-block loop, which runs fast. */
#define TIGHT_LOOP_COST_SCALE 0.8
/* Factor on its exposure if it has a load: an exit that depends on data is hard to predict. */
#define SCAN_LOOP_EXPOSURE_SCALE 3
/* Soft minimum of cycles per iteration; the retire model could take a stall for one cycle. */
#define MIN_ITERATION_CYCLES 1.5

/* The following are relative variances: variance / mean^2. */

/* Of one unit of static cost, and of one unit of penalty. Both average out over a block. */
#define COST_VARIANCE 3.6
#define PENALTY_VARIANCE 6
/* Of a block's cost, whatever its size. */
#define BLOCK_VARIANCE 0.1
/* Of MIN_ITERATION_CYCLES. */
#define ITERATION_VARIANCE 0.1
/* Of the two scale factors of a function. */
#define CPI_SCALE_VARIANCE 0.02
#define MISPREDICT_SCALE_VARIANCE 0.25
/* Of an entry's count given its calls, and of the amount by which it exceeds them. */
#define CALL_COUNT_VARIANCE 0.02
#define UNKNOWN_CALLER_VARIANCE 0.5
/* Of a callee's time per call between its callers. */
#define CALLER_TIME_VARIANCE 1.5
/* Of a block's cost between calling contexts. */
#define REFIT_VARIANCE 0.1

/* In samples: the pseudo-count of a branch's prior in the fit and in a refit. */
#define BRANCH_PRIOR 0.06
#define REFIT_PRIOR 1
/* In samples: the minimum evidence of a block that is in a sample, if only in its callchain. */
#define MIN_SAMPLED_EVIDENCE 0.3
/* Box-Cox exponent for observed / expected samples. Below 0, it bounds the influence of a stall. */
#define EXCESS_POWER (-0.05)

static double square(double x)
{
	return x * x;
}

/*
 * While evidence is accumulated, an arc's mean holds the gradient, and its variance the curvature.
 */
static void add_evidence(struct sp_arc *arc, double gradient, double curvature)
{
	arc->mean += gradient;
	arc->variance += curvature;
}

static void clear_evidence(struct sp_flow_network *network, const double *counts)
{
	sp_vec__for_each(arc, &network->arcs) {
		arc->mean = 0;
		arc->variance = REGULARIZATION / square(counts[arc - network->arcs.v]);
	}
}

static double sum_out_edges(const struct sp_flow_function *function,
			    const struct sp_flow_block *block, const double *counts)
{
	double total = 0;

	for (u32 i = 0; i < block->nr_edges; i++)
		total += counts[function->edges.v[block->first_edge + i].arc];
	return total;
}

/*
 * Adds a Dirichlet prior: each edge counts as observed @prior times, so no edge gets a count of 0.
 */
static void add_branch_priors(struct sp_flow_function *function, const double *counts)
{
	sp_vec__for_each(block, &function->blocks) {
		const struct sp_flow_edge *edges = function->edges.v + block->first_edge;
		double total_prior = 0;

		if (block->nr_edges < 2)
			continue;
		for (u32 i = 0; i < block->nr_edges; i++)
			total_prior += edges[i].prior;
		total_prior /= sum_out_edges(function, block, counts);
		for (u32 i = 0; i < block->nr_edges; i++) {
			double inverse = 1 / counts[edges[i].arc];

			add_evidence(&function->network.arcs.v[edges[i].arc],
				     edges[i].prior * inverse - total_prior,
				     max(edges[i].prior * inverse, total_prior) * inverse);
		}
	}
}

static void take_newton_step(struct sp_flow_network *network, double *counts)
{
	sp_vec__for_each(arc, &network->arcs) {
		arc->variance = 1 / arc->variance;
		arc->mean = counts[arc - network->arcs.v] + arc->mean * arc->variance;
	}
	sp_flow_network__solve(network);
	sp_vec__for_each(arc, &network->arcs) {
		double *count = &counts[arc - network->arcs.v];
		double next = *count + DAMPING * (arc->mean - *count);

		*count = fmax(fmin(next, *count * MAX_STEP), fmax(*count / MAX_STEP, MIN_COUNT));
	}
}

static bool is_tight_loop(const struct sp_flow_function *function,
			  const struct sp_flow_block *block)
{
	const struct sp_flow_edge *taken = &function->edges.v[block->first_edge];

	return block->nr_edges == 2 && taken->to == taken->from;
}

/*
 * The rarer an edge of a branch, the more often it is mispredicted, although the rarest edges tend
 * to follow a pattern. Code after a misprediction is slow. Adds that, and the remainder of the
 * block's own @exposure, to the successors, which use it in this round or the next.
 */
static void propagate_exposure(struct sp_flow_function *function, const struct sp_flow_block *block,
			       double exposure)
{
	double total = sum_out_edges(function, block, function->counts);
	double exposure_scale =
		block->has_load && is_tight_loop(function, block) ? SCAN_LOOP_EXPOSURE_SCALE : 1;

	for (u32 i = 0; i < block->nr_edges; i++) {
		const struct sp_flow_edge *edge = &function->edges.v[block->first_edge + i];
		double count = function->counts[edge->arc], probability = count / total;

		if (edge->to != SP_NO_BLOCK)
			function->blocks.v[edge->to].mispredict_exposure +=
				(exposure_scale * (1 - probability) * sqrt(probability) +
				 exposure * block->penalty_decay) *
				min(1.0, count / function->counts[edge->to]);
	}
}

/* Returns the terms of a log-normal prior with median 1 for the scale factor @value. */
static struct sp_newton_terms get_scale_prior(double value, double relative_variance)
{
	return (struct sp_newton_terms){ .gradient = -log(value) / relative_variance,
					 .curvature = 1 / relative_variance };
}

static void add_block_terms(const struct sp_flow *flow, struct sp_flow_function *function,
			    u32 index, struct sp_newton_terms terms)
{
	const struct sp_flow_block *block = &function->blocks.v[index];
	double count = function->counts[index];

	if (block->likelihood) {
		struct sp_newton_terms retire_terms = sp_flow__get_newton_terms(flow, block, count);
		double retire_weight = count / (count + HALF_WEIGHT_COUNT),
		       cost_weight = 1 - retire_weight * (1 - COST_MODEL_WEIGHT);

		terms.gradient =
			cost_weight * terms.gradient + retire_weight * retire_terms.gradient;
		terms.curvature =
			cost_weight * terms.curvature + retire_weight * retire_terms.curvature;
		if (is_tight_loop(function, block) &&
		    count * MIN_ITERATION_CYCLES > block->samples + 1) {
			terms.gradient -= log(count * MIN_ITERATION_CYCLES / (block->samples + 1)) /
					  ITERATION_VARIANCE;
			terms.curvature += 1 / ITERATION_VARIANCE;
		}
	}
	add_evidence(&function->network.arcs.v[index], terms.gradient / count,
		     terms.curvature / square(count));
}

static void add_samples(const struct sp_flow *flow, struct sp_flow_function *function)
{
	struct sp_newton_terms cpi_terms = get_scale_prior(function->cpi_scale, CPI_SCALE_VARIANCE);
	struct sp_newton_terms mispredict_terms =
		get_scale_prior(function->mispredict_scale, MISPREDICT_SCALE_VARIANCE);

	for (u32 i = 0; i < function->blocks.nr; i++) {
		struct sp_flow_block *block = &function->blocks.v[i];
		double exposure = fmin(block->mispredict_exposure, MAX_EXPOSURE),
		       count = function->counts[i];
		double penalty = MISPREDICT_COST * function->mispredict_scale * exposure *
				 (1 - block->penalty_decay);
		double cost = block->cost + penalty;
		double expected = count * cost * CYCLES_PER_COST * function->cpi_scale;
		double relative_variance =
			(COST_VARIANCE + PENALTY_VARIANCE * penalty) / cost + BLOCK_VARIANCE;
		double weight = 1 / (1 + expected * relative_variance);
		double ratio = (block->evidence + 1) / (expected + 1);
		double excess = (expected + 1) * (powf(ratio, EXCESS_POWER) - 1) / EXCESS_POWER;
		double gradient = weight * excess;
		double curvature = weight * (expected + max(excess, 0.0));

		add_block_terms(flow, function, i,
				(struct sp_newton_terms){ .gradient = gradient,
							  .curvature = curvature });
		cpi_terms.gradient += gradient;
		cpi_terms.curvature += curvature;
		mispredict_terms.gradient += gradient * penalty / cost;
		mispredict_terms.curvature += curvature * penalty / cost;
		block->mispredict_exposure = 0;
		propagate_exposure(function, block, exposure);
	}
	function->cpi_scale *= exp(fmax(cpi_terms.gradient / cpi_terms.curvature, -1));
	function->mispredict_scale *=
		exp(fmax(mispredict_terms.gradient / mispredict_terms.curvature, -1));
}

static void fit_function(const struct sp_flow *flow, struct sp_flow_function *function)
{
	clear_evidence(&function->network, function->counts);
	add_samples(flow, function);
	add_branch_priors(function, function->counts);
	for (u32 i = 0; i < function->network.arcs.nr; i++) {
		const struct sp_gaussian *gaussian = &function->call_priors[i];

		add_evidence(&function->network.arcs.v[i],
			     gaussian->weighted_mean - gaussian->precision * function->counts[i],
			     max(gaussian->precision, 0.0));
	}
	take_newton_step(&function->network, function->counts);
}

struct estimate {
	double mean, variance;
};

/* Returns the function's estimate of @arc without the contribution of @message. */
static struct estimate get_cavity_estimate(const struct sp_flow_function *function, u32 arc,
					   const struct sp_gaussian *message)
{
	double precision = 1 / function->network.arcs.v[arc].variance,
	       count = function->counts[arc];
	double variance = 1 / fmax(precision - message->precision, precision / 100);
	double mean = count - variance * (message->weighted_mean - message->precision * count);

	return (struct estimate){ .mean = fmax(mean, count / (2 * MAX_STEP)),
				  .variance = variance };
}

static void send_message(struct sp_flow_function *function, u32 arc, struct sp_gaussian *message,
			 struct sp_gaussian update)
{
	update.precision = (update.precision - message->precision) * DAMPING;
	update.weighted_mean = (update.weighted_mean - message->weighted_mean) * DAMPING;
	message->precision += update.precision;
	message->weighted_mean += update.weighted_mean;
	function->call_priors[arc].precision += update.precision;
	function->call_priors[arc].weighted_mean += update.weighted_mean;
}

static struct estimate get_call_estimate(const struct sp_flow *flow,
					 const struct sp_flow_call *call)
{
	struct estimate estimate = get_cavity_estimate(
		&flow->functions.v[sp_flow_call__get_caller(call)], call->arc, &call->message);
	double fraction_variance = (1 - call->fraction) * square(estimate.mean);

	return (struct estimate){
		.mean = call->fraction * estimate.mean,
		.variance = square(call->fraction) * (estimate.variance + fraction_variance),
	};
}

static void multiply_gaussian(struct sp_gaussian *gaussian, struct estimate estimate)
{
	gaussian->precision += 1 / estimate.variance;
	gaussian->weighted_mean += estimate.mean / estimate.variance;
}

/* Estimates a call's count from the callee's time under it: more time suggests more calls. */
static struct estimate estimate_calls_from_time(const struct sp_flow *flow,
						const struct sp_flow_call *call,
						double calls_per_sample)
{
	double samples = call->weight / flow->period;
	double expected = fmax(sp_flow__get_call_count(flow, call) / calls_per_sample, 0.1);

	return (struct estimate){
		.mean = calls_per_sample * samples,
		.variance = square(calls_per_sample) * expected *
			    (1 + CALLER_TIME_VARIANCE * fmax(expected, samples)),
	};
}

/*
 * Exchanges messages between one entry and its @nr @calls. The entry's count is the sum of theirs
 * plus that of unknown callers, which are the more likely the more it exceeds that sum.
 */
static void propagate_call_counts(struct sp_flow *flow, struct sp_flow_call *calls, size_t nr)
{
	struct sp_flow_entry *entry = &flow->entries.v[sp_flow_call__get_entry(calls)];
	struct sp_flow_function *callee = &flow->functions.v[entry->function];
	struct estimate own = get_cavity_estimate(callee, entry->arc, &entry->message), all = {};
	double count = callee->counts[entry->arc], called = 0, samples_below = 0, model_variance;
	struct sp_gaussian sum = {};

	for (size_t i = 0; i < nr; i++) {
		struct estimate estimate = get_call_estimate(flow, &calls[i]);

		all.mean += estimate.mean;
		all.variance += estimate.variance;
		called += sp_flow__get_call_count(flow, &calls[i]);
		samples_below += calls[i].weight / flow->period;
	}
	model_variance = CALL_COUNT_VARIANCE * square(count) +
			 UNKNOWN_CALLER_VARIANCE * square(fmax(count - called, 0));
	for (size_t i = 0; i < nr; i++) {
		struct sp_flow_call *call = &calls[i];
		struct estimate estimate = get_call_estimate(flow, call);
		double variance =
			own.variance + fmax(all.variance - estimate.variance, 0) + model_variance;
		struct sp_gaussian update = {};

		multiply_gaussian(&update,
				  (struct estimate){ .mean = own.mean - all.mean + estimate.mean,
						     .variance = variance });
		if (samples_below >= 2 && nr > 1 && !call->is_tail)
			multiply_gaussian(&update, estimate_calls_from_time(flow, call,
									    count / samples_below));
		update.precision *= square(call->fraction);
		update.weighted_mean *= call->fraction;
		send_message(&flow->functions.v[sp_flow_call__get_caller(call)], call->arc,
			     &call->message, update);
	}
	all.variance += model_variance;
	multiply_gaussian(&sum, all);
	send_message(callee, entry->arc, &entry->message, sum);
}

static void propagate_all_call_counts(struct sp_flow *flow)
{
	struct sp_flow_call *calls = flow->calls.v;

	for (size_t first = 0, end = 0; first < flow->calls.nr; first = end) {
		while (end < flow->calls.nr && sp_flow_call__get_entry(&calls[end]) ==
						       sp_flow_call__get_entry(&calls[first]))
			end++;
		propagate_call_counts(flow, calls + first, end - first);
	}
}

static void init_function(struct sp_flow_function *function)
{
	double cost = 0;

	sp_vec__for_each(block, &function->blocks) {
		block->penalty_decay = exp(-block->cost / MISPREDICT_DECAY_COST);
		block->cost *= is_tight_loop(function, block) ? TIGHT_LOOP_COST_SCALE : 1;
		if (block->nr_sampled_insns)
			block->evidence = fmax(block->evidence, MIN_SAMPLED_EVIDENCE);
		for (u32 i = 0; i < block->nr_edges; i++)
			function->edges.v[block->first_edge + i].prior =
				BRANCH_PRIOR / block->nr_edges;
		cost += block->cost;
	}
	for (u32 i = 0; i < function->network.arcs.nr; i++)
		function->counts[i] = (function->samples + 1) / (cost * CYCLES_PER_COST);
	function->cpi_scale = 1;
	function->mispredict_scale = 1;
}

static void fit_functions_task(void *arg, size_t task, unsigned int worker __maybe_unused)
{
	struct sp_flow *flow = arg;
	size_t first = task * FUNCTIONS_PER_TASK;

	for (size_t i = first; i < min(first + FUNCTIONS_PER_TASK, flow->functions.nr); i++)
		fit_function(flow, &flow->functions.v[i]);
}

void sp_flow__fit(struct sp_flow *flow, unsigned int jobs)
{
	sp_vec__for_each(function, &flow->functions)
		init_function(function);
	for (int round = 0; round < NR_ROUNDS; round++) {
		if (round >= FIRST_LIKELIHOOD_ROUND &&
		    (round - FIRST_LIKELIHOOD_ROUND) % LIKELIHOOD_INTERVAL == 0)
			sp_flow__compute_likelihoods(flow, jobs);
		if (round >= FIRST_CALL_ROUND)
			propagate_all_call_counts(flow);
		sp_vec__for_each(entry, &flow->entries)
			flow->functions.v[entry->function]
				.blocks.v[entry->block]
				.mispredict_exposure += entry->called ? 0 : INDIRECT_CALL_EXPOSURE;
		sp_worker_pool__run(jobs, DIV_ROUND_UP(flow->functions.nr, FUNCTIONS_PER_TASK),
				    fit_functions_task, flow);
	}
}

/* The fit of the whole function supplies the cost of each block and the prior of each branch. */
void sp_flow_function__refit(struct sp_flow_function *function, const double *samples,
			     const double *total_samples, double fraction, double *counts)
{
	const double *function_counts = function->counts;

	for (u32 i = 0; i < function->network.arcs.nr; i++)
		counts[i] = fmax(fraction * function_counts[i], MIN_COUNT);
	sp_vec__for_each(block, &function->blocks) {
		struct sp_flow_edge *edges = function->edges.v + block->first_edge;
		double total = sum_out_edges(function, block, function_counts);

		for (u32 i = 0; i < block->nr_edges; i++)
			edges[i].prior = REFIT_PRIOR * function_counts[edges[i].arc] / total;
	}
	for (int round = 0; round < NR_REFIT_ROUNDS; round++) {
		clear_evidence(&function->network, counts);
		for (u32 i = 0; i < function->blocks.nr; i++) {
			double expected = total_samples[i] * counts[i] / function_counts[i];
			double weight = 1 / (1 + expected * REFIT_VARIANCE);

			add_evidence(&function->network.arcs.v[i],
				     weight * (samples[i] - expected) / counts[i],
				     weight * fmax(samples[i], expected) / square(counts[i]));
		}
		add_branch_priors(function, counts);
		take_newton_step(&function->network, counts);
	}
}
