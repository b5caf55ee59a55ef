/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The execution counts of one binary, by address. They are all that is kept of its samples.
 *
 * Counts are weights, that is, sums of sample periods, so the counts of any inputs merge by
 * addition. Nothing here depends on debug info or on the options of the profile. Range and context
 * IDs depend on the order of the input, so they must never affect the output.
 *
 * The counterpart in llvm-profgen is ContextSampleCounterMap.
 */
#ifndef __SPROFGEN_COUNTS_COUNTS_H
#define __SPROFGEN_COUNTS_COUNTS_H

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/binary/image.h"

/* Hardware records 32 to 64 branches and 127 callers. Traces and sysctls can give more. */
#define SP_MAX_BRANCHES		4096
#define SP_MAX_CALLCHAIN	8192
/* The deepest stack: every caller, one restored caller, and a return in every branch. */
#define SP_MAX_STACK		(SP_MAX_CALLCHAIN + 1 + SP_MAX_BRANCHES)

/**
 * enum sp_branch_range_flags - the result of checking a range against the instructions
 * @SP_RANGE_VALID: the instructions from @start to @from were executed
 * @SP_RANGE_INVALID: @start cannot fall through to @from, so the branch stack has a gap
 * @SP_BRANCH_CALL: the branch is a call
 * @SP_BRANCH_RETURN: the branch is a return
 * @SP_BRANCH_MISMATCH: the instruction at @from cannot branch to @to
 */
enum sp_branch_range_flags {
	SP_RANGE_VALID		= 1 << 0,
	SP_RANGE_INVALID	= 1 << 1,
	SP_BRANCH_CALL		= 1 << 2,
	SP_BRANCH_RETURN	= 1 << 3,
	SP_BRANCH_MISMATCH	= 1 << 4,
};

/**
 * struct sp_branch_range - a fall-through range and the taken branch that ends it
 * @start: pc of the first instruction; SP_PC_NONE for the oldest entry of a branch stack
 * @from: pc of the branch, which is the last instruction
 * @to: pc of the branch target
 * @flags: enum sp_branch_range_flags
 * @weight: the sum over all contexts
 * @mispredicted: the part of @weight that the branch stacks flag as mispredicted
 *
 * Each pc can be SP_PC_OUTSIDE.
 */
struct sp_branch_range {
	u32 start, from, to;
	u32 flags;
	u64 weight;
	u64 mispredicted;
};

DEFINE_VEC(sp_branch_ranges, struct sp_branch_range);

/**
 * struct sp_context - a call stack, as a node of a tree whose root is the empty context 0
 * @parent: ID of the stack without the innermost call; always lower than this context's ID
 * @call: pc of the innermost call instruction
 */
struct sp_context {
	u32 parent;
	u32 call;
};

DEFINE_VEC(sp_contexts, struct sp_context);

/*
 * llvm-profgen's unsymbolized line contexts have no addresses. They name every frame but the last,
 * inlined frames included. Such calls are numbered from this value, which is above every pc.
 */
#define SP_CALL_NAMED (3U << 30)

/**
 * struct sp_named_call - a call site that is known by its source location
 * @function: ID of the caller's name in &sp_counts.callers
 * @line: line offset in the caller
 * @discriminator: discriminator of the call
 */
struct sp_named_call {
	u32 function;
	u32 line, discriminator;
};

/**
 * enum sp_sample_kind - the origin of a binary's counts; each value is one bit of a mask
 * @SP_KIND_BRANCH_STACKS: the ranges come from branch stacks, so a range and its branch are known
 *	together and give the edges of the CFG
 * @SP_KIND_IP_SAMPLES: @ip_counts has samples without a branch stack whose IP is in this binary.
 *	Without this bit, @ip_counts can still have entries for SP_PC_OUTSIDE
 * @SP_KIND_INFERRED_RANGES: the ranges are basic blocks whose counts were inferred from IP
 *	samples. sp_infer_flow() sets this bit and clears %SP_KIND_IP_SAMPLES
 * @SP_KIND_UNSYMBOLIZED: the counts come from an unsymbolized profile, which lists ranges and
 *	branches separately
 * @SP_KIND_BRANCH_RECORDS: each sample is a single branch without a range, as from Arm SPE
 */
enum sp_sample_kind {
	SP_KIND_BRANCH_STACKS	= 1 << 0,
	SP_KIND_IP_SAMPLES	= 1 << 1,
	SP_KIND_INFERRED_RANGES	= 1 << 2,
	SP_KIND_UNSYMBOLIZED	= 1 << 3,
	SP_KIND_BRANCH_RECORDS	= 1 << 4,
};

/**
 * struct sp_range_times - lets the unwinder skip samples that cannot change a first time
 * @by_range: the earliest time of each range ID, or 0
 * @nr_set: the number of nonzero entries in @by_range
 * @latest: no entry of @by_range is later
 */
struct sp_range_times {
	DECLARE_VEC(u64) by_range;
	size_t nr_set;
	u64 latest;
};

/* Set *@earliest, where 0 means unknown, to the minimum of itself and the nonzero @time. */
static inline void sp_keep_earliest(u64 *earliest, u64 time)
{
	if (!*earliest || time < *earliest)
		*earliest = time;
}

/**
 * struct sp_counts - the counts of one binary, in hash tables; owns all of its members
 * @ranges: by range ID, from 1
 * @range_index: finds a range ID by its three pcs
 * @branch_miss_counts: the weight of the samples of a branch-miss event, by their IP
 * @nr_miss_samples: the number of those samples
 * @first_times: by the pc of a function, the timestamp of its earliest sample, in nanoseconds
 * @range_times: valid while samples are being counted
 * @samples: the number of samples that were counted in this binary
 * @weight: the sum of their periods
 * @period_gcd: the greatest common divisor of their periods
 * @sample_kinds: a mask of enum sp_sample_kind
 * @has_contexts: some samples had callchains
 * @named_calls: by call - %SP_CALL_NAMED, from 1
 * @callers: the function names of @named_calls
 * @named_index: finds an index in @named_calls
 * @contexts: by context ID, from 1
 * @context_index: finds a context ID by its parent and call
 * @context_counts: weights by sp_context_key(context, range). Context 0 has no entries: its weight
 *	is the remainder of &sp_branch_range.weight
 * @ip_counts: the weight of samples without a branch stack, by sp_context_key(context, IP)
 *
 * The context unwinder's thread writes the members from @contexts on. They come last so that they
 * share no cache line with the members that the unwinder's thread writes.
 */
struct sp_counts {
	struct sp_branch_ranges ranges;
	struct sp_index range_index;
	struct sp_map branch_miss_counts;
	u64 nr_miss_samples;
	struct sp_map first_times;
	struct sp_range_times range_times;

	u64 samples, weight;
	u64 period_gcd;
	u32 sample_kinds;
	bool has_contexts;

	DECLARE_VEC(struct sp_named_call) named_calls;
	struct sp_string_pool callers;
	struct sp_index named_index;

	struct sp_contexts contexts;
	struct sp_index context_index;
	struct sp_map context_counts;
	struct sp_map ip_counts;
};

/* The key of an entry of @context_counts or @ip_counts: a context, and a range or a pc in it. */
static inline u64 sp_context_key(u32 context, u32 range_or_pc)
{
	return sp_pack_u32_pair(context, range_or_pc);
}

static inline u32 sp_context_key__context(u64 key)
{
	return sp_u32_pair__first(key);
}

static inline u32 sp_context_key__range(u64 key)
{
	return sp_u32_pair__second(key);
}

static inline u32 sp_context_key__pc(u64 key)
{
	return sp_u32_pair__second(key);
}

void sp_counts__init(struct sp_counts *counts);
void sp_counts__exit(struct sp_counts *counts);

/* Add @samples samples, whose periods sum to @weight and are multiples of @period_gcd. */
static inline void sp_counts__add_samples(struct sp_counts *counts, u64 samples, u64 weight,
					  u64 period_gcd)
{
	sp_sat_add_to(&counts->samples, samples);
	sp_sat_add_to(&counts->weight, weight);
	if (period_gcd != counts->period_gcd)
		counts->period_gcd = sp_gcd(period_gcd, counts->period_gcd);
}

/* Convert @weight to the unit of a profile, in which a sample of the mean period counts 1. */
static inline u64 sp_counts__weight_to_samples(const struct sp_counts *counts, u64 weight)
{
	return weight ? sp_scale_count(weight, counts->samples, counts->weight ?: 1) : 0;
}

/* Return the ID of a range. A new range has the ID @counts->ranges.nr - 1, and no flags. */
static inline u32 sp_counts__findnew_range(struct sp_counts *counts, u32 start, u32 from, u32 to)
{
	const struct sp_branch_range *ranges = counts->ranges.v;
	u32 id = sp_index__intern(&counts->range_index, sp_hash3(start, from, to), candidate,
				  ranges[candidate].start == start &&
				  ranges[candidate].from == from && ranges[candidate].to == to);

	if (unlikely(id == counts->ranges.nr))
		sp_vec__push(&counts->ranges, { .start = start, .from = from, .to = to });
	return id;
}

/* Return the ID of the context that extends @parent by the call at pc @call. */
static inline u32 sp_counts__findnew_context(struct sp_counts *counts, u32 parent, u32 call)
{
	const struct sp_context *contexts = counts->contexts.v;
	u32 hash = sp_hash(sp_pack_u32_pair(parent, call));
	u32 id = sp_index__intern(&counts->context_index, hash, candidate,
				  contexts[candidate].parent == parent &&
				  contexts[candidate].call == call);

	if (id == counts->contexts.nr)
		sp_vec__push(&counts->contexts, { .parent = parent, .call = call });
	return id;
}

/**
 * sp_flatten_ip_counts() - sum IP counts over their contexts
 * @entries: keyed as in &sp_counts.ip_counts; those with key 0, such as empty slots, are skipped
 * @nr_entries: length of @entries
 *
 * Samples outside the binary are omitted, because only their contexts carry information.
 *
 * Return: the weights in context 0. The caller frees the map.
 */
struct sp_map sp_flatten_ip_counts(const struct sp_entry *entries, size_t nr_entries);

/* Discard all contexts, and move every count to context 0. */
void sp_counts__flatten(struct sp_counts *counts);

#endif /* __SPROFGEN_COUNTS_COUNTS_H */
