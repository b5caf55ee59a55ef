// SPDX-License-Identifier: GPL-2.0
/*
 * Distributes each function's counts over the contexts in which it was observed. A context with
 * many samples gets its own fit, and so its own branch weights. The others get a fraction of the
 * function's counts, rounded up or down by a hash of their calls. That is unbiased, and most of a
 * million contexts then produce no output.
 */
#include "util/sprofgen/inference/model.h"

#include <math.h>

/* Scale of the output: a sample covers about as many cycles as a stack of 32 branches. */
#define CYCLES_PER_SAMPLE 75
/* Fraction of a function's counts that is distributed by inclusive time, not by near samples. */
#define INCLUSIVE_WEIGHT 0.05
/* A context gets its own fit with at least this many samples, and one for every so many blocks. */
#define MIN_REFIT_SAMPLES 12
#define BLOCKS_PER_REFIT_SAMPLE 4
/*
 * A context with less than MIN_CONTEXT_SAMPLES is randomly dropped or raised to that. For this
 * threshold, a function counts as having at least MIN_FUNCTION_SAMPLES.
 */
#define MIN_CONTEXT_SAMPLES 1
#define MIN_FUNCTION_SAMPLES 16
/* Sums over contexts are in fixed point, so that they do not depend on the order. */
#define FIXED_POINT_ONE 0x1p40

/* Samples in a block, or under its call, in one context. */
struct observation {
	u64 key;	 /* sp_pack_u32_pair() of the function and the context */
	u32 block;
	bool is_self;
	u64 weight;
	u64 near;  /* the part of @weight in the block or in its direct callee */
};

/* A range of the current function. */
struct output_range {
	u64 order;  /* sorts the highest count first */
	u32 range, arc;
	double fraction;	 /* of the arc's count */
};

/* One context's part of the current function. */
struct context_part {
	u32 context;
	double fraction;
	double *counts; /* by arc, scaled by @fraction; NULL to use the function's */
};

/* An element of sp_flow.calls, with the calling function as the sort key. */
struct call_ref {
	u32 function, call;
};

struct writer {
	struct sp_flow *flow;
	u64 period;    /* the weight of a count of 1 */
	DECLARE_VEC(u32) hashes;	 /* by context, of its calls */
	DECLARE_VEC(struct observation) observations;
	DECLARE_VEC(struct call_ref) calls;
	DECLARE_VEC(struct output_range) ranges;
	DECLARE_VEC(struct context_part) parts;
	/* By arc, the sum of the parts as a fixed-point multiple of the function's count. */
	DECLARE_VEC(u64) sums;
	struct sp_deferred_adder adder;
};

/* Returns a pseudo-random value in [0, 1) that depends only on the context's calls and @salt. */
static double get_context_random(struct writer *writer, u32 context, u32 salt)
{
	const struct sp_context *contexts = writer->flow->counts->contexts.v;

	for (u32 id = writer->hashes.nr; id <= context; id++)
		sp_vec__push(&writer->hashes,
			     id ? sp_hash(sp_pack_u32_pair(writer->hashes.v[contexts[id].parent],
							   contexts[id].call)) :
				  0);
	return sp_hash(sp_pack_u32_pair(writer->hashes.v[context], salt)) / 0x1p32;
}

/* If @callers has a missing caller for @insn, picks one of its calls, weighted by count. */
static const struct sp_flow_call *draw_missing_call(struct writer *writer,
						    const struct sp_map *callers, u32 context,
						    const struct sp_sampled_insn *insn)
{
	const struct sp_flow *flow = writer->flow;
	u32 call = flow->counts->contexts.v[context].call, entry = insn->entry;
	u32 caller = call ? sp_map__get(callers, sp_pack_u32_pair(call, entry)) : 0;
	u64 key = sp_pack_u32_pair(entry, caller - 1);
	double total = 0;
	size_t first, next;

	if (!caller)
		return NULL;
	first = sp_vec__lower_bound(&flow->calls, key, key);
	for (next = first; next < flow->calls.nr && flow->calls.v[next].key == key; next++)
		total += sp_flow__get_call_count(flow, &flow->calls.v[next]);
	total *= get_context_random(writer, context, insn->pc);
	while (--next > first && (total -= sp_flow__get_call_count(flow, &flow->calls.v[next])) > 0)
		;
	return &flow->calls.v[next];
}

static void restore_callers(struct writer *writer)
{
	struct sp_flow *flow = writer->flow;
	struct sp_counts *counts = flow->counts;
	struct sp_map ip_counts = {};

	sp_map__for_each(ip_count, &counts->ip_counts) {
		const struct sp_sampled_insn *insn =
			sp_flow__find_sampled_insn(flow, sp_context_key__pc(ip_count->key));
		u32 context = sp_context_key__context(ip_count->key);
		const struct sp_flow_call *call =
			insn ? draw_missing_call(writer, &flow->missing_callers, context, insn) :
			       NULL;

		if (call && !call->is_tail)
			context = sp_counts__findnew_context(counts, context, call->pc);
		sp_deferred_adder__add(&writer->adder, &ip_counts,
				       sp_context_key(context, sp_context_key__pc(ip_count->key)),
				       ip_count->value);
	}
	sp_deferred_adder__flush(&writer->adder);
	sp_map__exit(&counts->ip_counts);
	counts->ip_counts = ip_counts;
	sp_flow__sum_contexts(flow);
}

static void add_observation(struct writer *writer, u32 context, u32 pc,
			    struct observation observation)
{
	const struct sp_sampled_insn *insn =
		observation.weight ? sp_flow__find_sampled_insn(writer->flow, pc) : NULL;
	const struct sp_flow_call *call;

	if (!insn)
		return;
	observation.key = sp_pack_u32_pair(insn->function, context);
	observation.block = insn->block;
	sp_vec__push(&writer->observations, observation);
	/* A function that made a tail call to this one ran in the same context. */
	if (!writer->flow->entries.v[insn->entry].jumped_to)
		return;
	call = draw_missing_call(writer, &writer->flow->missing_tail_callers, context, insn);
	if (call && call->is_tail)
		sp_vec__push(&writer->observations, {
			.key = sp_pack_u32_pair(sp_flow_call__get_caller(call), context),
			.block = call->block,
			.weight = observation.weight,
			.near = observation.is_self ? observation.weight : 0,
		});
}

static void collect_observations(struct writer *writer)
{
	const struct sp_counts *counts = writer->flow->counts;
	u64 *self_weights = sp_new_array(self_weights, counts->contexts.nr);

	sp_map__for_each(ip_count, &counts->ip_counts) {
		sp_sat_add_to(&self_weights[sp_context_key__context(ip_count->key)],
			      ip_count->value);
		add_observation(writer, sp_context_key__context(ip_count->key),
				sp_context_key__pc(ip_count->key),
				(struct observation){ .is_self = true,
						      .weight = ip_count->value,
						      .near = ip_count->value });
	}
	for (u32 id = 1; id < counts->contexts.nr; id++) {
		sp_flow__prefetch_context(writer->flow, id);
		add_observation(writer, counts->contexts.v[id].parent, counts->contexts.v[id].call,
				(struct observation){ .weight = writer->flow->inclusive[id],
						      .near = self_weights[id] });
	}
	free(self_weights);
	sp_vec__sort_by(&writer->observations, key);
}

static u32 add_range(struct sp_flow *flow, u32 start, u32 from, u32 to)
{
	u32 id = sp_counts__findnew_range(flow->counts, start, from, to);
	bool is_call =
		from == SP_PC_OUTSIDE ||
		sp_insn_kind__is_call(sp_insn_cache__get_kind(flow->program->insn_cache, from));

	flow->counts->ranges.v[id].flags = (start ? SP_RANGE_VALID : 0) |
					   (is_call ? SP_BRANCH_CALL : 0);
	return id;
}

static u64 count_to_weight(const struct writer *writer, double count)
{
	return sp_sat_mul(fmin(count, 0x1p63), writer->period);
}

static void add_output_range(struct writer *writer, const struct sp_flow_function *function,
			     u32 range, u32 arc, double fraction)
{
	double scale = fraction * CYCLES_PER_SAMPLE * FIXED_POINT_ONE / (writer->sums.v[arc] ?: 1);
	u64 fixed_count = fmin(function->counts[arc] * scale * 0x1p16, 0x1p63);

	sp_vec__push(&writer->ranges,
		     { .order = ~fixed_count, .range = range, .arc = arc, .fraction = scale });
}

static void collect_output_ranges(struct writer *writer, u32 index)
{
	struct sp_flow *flow = writer->flow;
	const struct sp_flow_function *function = &flow->functions.v[index];

	writer->ranges.nr = 0;
	for (u32 i = 0; i < function->blocks.nr; i++) {
		const struct sp_flow_block *block = &function->blocks.v[i];
		u32 to = SP_PC_OUTSIDE;

		if (block->kind == SP_INSN_CALL)
			to = sp_insn_cache__get_target(flow->program->insn_cache, block->last);
		if (!sp_insn_cache__get_size(flow->program->insn_cache, to))
			to = SP_PC_OUTSIDE;
		if (block->start)
			add_output_range(writer, function,
					 add_range(flow, block->start, block->last, to), i, 1);
	}
	for (size_t i = sp_vec__lower_bound(&writer->calls, function, index);
	     i < writer->calls.nr && writer->calls.v[i].function == index; i++) {
		const struct sp_flow_call *call = &flow->calls.v[writer->calls.v[i].call];

		add_output_range(writer, function,
				 add_range(flow, SP_PC_NONE, call->pc,
					   flow->entries.v[sp_flow_call__get_entry(call)].pc),
				 call->arc, call->fraction);
	}
	sp_vec__sort_by(&writer->ranges, order);
}

static void add_range_count(struct writer *writer, u32 context, u32 range, double count)
{
	struct sp_counts *counts = writer->flow->counts;
	u64 weight = count_to_weight(writer, count);

	sp_sat_add_to(&counts->ranges.v[range].weight, weight);
	if (context && weight)
		sp_deferred_adder__add(&writer->adder, &counts->context_counts,
				       sp_context_key(context, range), weight);
}

/* Returns the near samples from @first up to @end, by block. The caller frees the array. */
static double *sum_samples_by_block(const struct sp_flow *flow, const struct observation *first,
				    const struct observation *end)
{
	size_t nr = flow->functions.v[sp_u32_pair__first(first->key)].blocks.nr;
	double *samples = sp_new_array(samples, nr);
	u64 *weights = sp_new_array(weights, nr);

	for (; first < end; first++)
		sp_sat_add_to(&weights[first->block], first->near);
	for (u32 i = 0; i < nr; i++)
		samples[i] = weights[i] / flow->period;
	free(weights);
	return samples;
}

struct weights {
	u64 near, all;
};

/* Sums the observations from @next on whose keys agree in the bits of @mask, and advances @next. */
static struct weights sum_observations(const struct writer *writer, const struct observation **next,
				       u64 mask)
{
	const struct observation *end = writer->observations.v + writer->observations.nr;
	struct weights sum = {};

	for (u64 key = (*next)->key; *next < end && !(((*next)->key ^ key) & mask); ++*next) {
		sp_sat_add_to(&sum.near, (*next)->near);
		sp_sat_add_to(&sum.all, (*next)->weight);
	}
	return sum;
}

/* Fills writer->parts for the function at @next. Returns the next function's first observation. */
static const struct observation *split_by_context(struct writer *writer,
						  const struct observation *next)
{
	struct sp_flow_function *function =
		&writer->flow->functions.v[sp_u32_pair__first(next->key)];
	size_t min_refit_samples =
		max_t(size_t, MIN_REFIT_SAMPLES, function->blocks.nr / BLOCKS_PER_REFIT_SAMPLE);
	const struct observation *start = next, *end = next;
	struct weights total = sum_observations(writer, &end, sp_pack_u32_pair(~0U, 0));
	/* With few near samples, the inclusive time is the better estimate. */
	double inclusive_weight =
		INCLUSIVE_WEIGHT +
		(1 - INCLUSIVE_WEIGHT) / (1 + total.near / writer->flow->period / 4);
	double min_fraction = MIN_CONTEXT_SAMPLES / fmax(function->samples, MIN_FUNCTION_SAMPLES);
	double *all = NULL;

	for (writer->parts.nr = 0; next < end;) {
		const struct observation *first = next;
		struct weights subtotal = sum_observations(writer, &next, ~0ULL);
		double near = (double)subtotal.near / (total.near ?: 1);
		struct context_part part = {
			.context = sp_u32_pair__second(first->key),
			.fraction = (1 - inclusive_weight) * near +
				    inclusive_weight * subtotal.all / total.all,
		};

		if (subtotal.near != total.near &&
		    subtotal.near >= min_refit_samples * writer->flow->period) {
			double *samples = sum_samples_by_block(writer->flow, first, next);

			all = all ?: sum_samples_by_block(writer->flow, start, end);
			part.counts = sp_new_array(part.counts, function->network.arcs.nr);
			sp_flow_function__refit(function, samples, all, near, part.counts);
			part.fraction = 1;
			free(samples);
		} else if (part.fraction < min_fraction) {
			if (part.fraction <=
			    min_fraction * get_context_random(writer, part.context, 1))
				continue;
			part.fraction = min_fraction;
		}
		sp_vec__push(&writer->parts, part);
	}
	free(all);
	return end;
}

static void sum_parts(struct writer *writer, const struct sp_flow_function *function)
{
	size_t nr_arcs = function->network.arcs.nr;
	u64 proportional_sum = 0;

	writer->sums.nr = 0;
	sp_vec__get_or_grow(&writer->sums, nr_arcs);
	sp_vec__for_each(part, &writer->parts) {
		sp_sat_add_to(&proportional_sum,
			      part->counts ? 0 : part->fraction * FIXED_POINT_ONE);
		for (size_t i = 0; part->counts && i < nr_arcs; i++)
			sp_sat_add_to(&writer->sums.v[i],
				      fmin(part->fraction * part->counts[i] / function->counts[i] *
						   FIXED_POINT_ONE,
					   0x1p63));
	}
	for (size_t i = 0; i < nr_arcs; i++)
		sp_sat_add_to(&writer->sums.v[i], proportional_sum);
}

static void write_parts(struct writer *writer, const struct sp_flow_function *function)
{
	sp_vec__for_each(part, &writer->parts) {
		const double *counts = part->counts ?: function->counts;
		double rounding =
			writer->parts.nr == 1 ? 0.5 : get_context_random(writer, part->context, 0);

		sp_vec__for_each(output_range, &writer->ranges) {
			double count = counts[output_range->arc] * output_range->fraction *
					       part->fraction +
				       rounding;

			/* A block that can have run gets at least 1, unless many contexts would. */
			if (count < 1 && !part->counts && writer->parts.nr > 1)
				break;
			add_range_count(writer, part->context, output_range->range, fmax(count, 1));
		}
		free(part->counts);
	}
}

/* Collects the calls that no block's range represents, and counts entries from unknown callers. */
static void collect_calls(struct writer *writer)
{
	struct sp_flow *flow = writer->flow;
	size_t next = 0;

	sp_vec__for_each(entry, &flow->entries) {
		double count = flow->functions.v[entry->function].counts[entry->arc];

		for (; next < flow->calls.nr &&
		       flow->entries.v + sp_flow_call__get_entry(&flow->calls.v[next]) == entry;
		     next++) {
			const struct sp_flow_call *call = &flow->calls.v[next];

			count -= sp_flow__get_call_count(flow, call);
			if (sp_insn_cache__get_kind(flow->program->insn_cache, call->pc) !=
			    SP_INSN_CALL)
				sp_vec__push(&writer->calls,
					     { .function = sp_flow_call__get_caller(call),
					       .call = next });
		}
		if (count * CYCLES_PER_SAMPLE >= 1)
			add_range_count(writer, 0,
					add_range(flow, SP_PC_NONE, SP_PC_OUTSIDE, entry->pc),
					count * CYCLES_PER_SAMPLE);
	}
	sp_vec__sort_by(&writer->calls, function);
}

void sp_flow__write_ranges(struct sp_flow *flow)
{
	u64 unit = flow->counts->period_gcd ?: 1;
	struct writer writer = {
		.flow = flow,
		.period = unit * sp_scale_count(flow->counts->weight / unit, 1,
						flow->counts->samples ?: 1),
	};

	if (flow->missing_callers.nr)
		restore_callers(&writer);
	collect_observations(&writer);
	collect_calls(&writer);
	for (const struct observation *next = writer.observations.v;
	     (size_t)(next - writer.observations.v) < writer.observations.nr;) {
		u32 function = sp_u32_pair__first(next->key);

		next = split_by_context(&writer, next);
		sum_parts(&writer, &flow->functions.v[function]);
		collect_output_ranges(&writer, function);
		write_parts(&writer, &flow->functions.v[function]);
	}
	sp_deferred_adder__flush(&writer.adder);

	sp_vec__free(&writer.hashes);
	sp_vec__free(&writer.observations);
	sp_vec__free(&writer.calls);
	sp_vec__free(&writer.ranges);
	sp_vec__free(&writer.parts);
	sp_vec__free(&writer.sums);
}
