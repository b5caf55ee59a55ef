// SPDX-License-Identifier: GPL-2.0
/*
 * The virtual unwinder, which corresponds to VirtualUnwinder in llvm-profgen.
 *
 * The callchain of a sample gives the call stack after its newest branch. Going backward through
 * the branch stack, undoing a call pops a frame and undoing a return pushes one. That gives the
 * context in which each earlier range was executed. For example:
 *
 * main:   0x100 ...       parse:  0x200 ...       next:   0x300 ...       emit:   0x400 ...
 *         0x110 call parse        0x210 call next         0x310 ret               0x410 jne 0x420
 *         0x115 ...               0x215 ...                                       ...
 *                                 0x220 call emit                                 0x420 ...
 *                                 0x225 ...
 *
 * A sample at 0x420 has the callchain 0x420, 0x225, 0x115. Its return addresses follow the calls at
 * 0x220 and 0x110, so the stack starts as [0x110 0x220]. The branch stack, newest first, gives:
 *
 *	branch		undo		stack		range counted under that stack
 *	0x410 -> 0x420	(a jump)	[0x110 0x220]	0x400-0x410
 *	0x220 -> 0x400	pop 0x220	[0x110]		0x215-0x220
 *	0x310 -> 0x215	push 0x210	[0x110 0x210]	0x300-0x310
 *	0x210 -> 0x300	pop 0x210	[0x110]		0x200-0x210
 *	0x110 -> 0x200	pop 0x110	[]		only the branch: its start is unknown
 *
 * Each range starts at the target of the next older branch. A sample passes through these stages:
 *
 *	normalize.c		removes thunks and pointer signatures
 *	binary-sample.c		converts addresses to the pcs of each binary
 *	sample-cache.c		merges equal samples
 *	decoded-sample.c	converts branches to ranges, and return addresses to calls
 *	callchain-repair.c	corrects a callchain that is late or lacks frames
 *	context-unwinder.c	performs the pushes and pops, and counts each range in its context
 */
#include "util/sprofgen/unwind/unwinder.h"

#include "util/sprofgen/unwind/callchain-repair.h"
#include "util/sprofgen/unwind/context-unwinder.h"
#include "util/sprofgen/unwind/decoded-sample.h"
#include "util/sprofgen/unwind/first-times.h"
#include "util/sprofgen/unwind/normalize.h"
#include "util/sprofgen/unwind/sample-cache.h"

struct sp_unwinder {
	struct sp_unwind_config config;
	struct sp_sample_stats *stats;
	struct sp_sample_cache cache;
	struct sp_decoded_sample decoded;
	struct sp_stack_op ops[SP_MAX_BRANCHES];
	struct sp_callchain_repairer *repairer;
	struct sp_context_unwinder *context_unwinder;
	DECLARE_VEC(const struct sp_mapping *) sampled_mappings;
	DECLARE_VEC(u64) normalized;
};

/*
 * Return the call that the return in @range completes, or SP_PC_NONE if no call precedes its
 * target.
 */
static u32 get_returned_call(const struct sp_decoded_sample *decoded,
			     const struct sp_branch_range *range)
{
	return range->to == SP_PC_OUTSIDE ?
		       SP_PC_OUTSIDE :
		       sp_insn_cache__find_call_before(decoded->insn_cache, range->to);
}

/*
 * Return 1 if the newest branch is a return that is still in a thunk, and so in its frame; else 0.
 */
static u32 get_first_completed_branch(const struct sp_decoded_sample *decoded)
{
	return (decoded->sample->flags & SP_SAMPLE_IN_THUNK) &&
	       decoded->sample->pcs[0] >= SP_PC_FIRST &&
	       sp_decoded_sample__get_range(decoded, 0)->to == SP_PC_OUTSIDE &&
	       (sp_decoded_sample__get_range(decoded, 0)->flags & SP_BRANCH_RETURN);
}

/* Fill @ops and return their number. The stack before an invalid range is unknown. */
static u32 write_stack_ops(const struct sp_decoded_sample *decoded, struct sp_stack_op *ops)
{
	u32 first = get_first_completed_branch(decoded), nr = 0;

	while (nr < decoded->nr_ranges) {
		const struct sp_branch_range *range = sp_decoded_sample__get_range(decoded, nr);
		bool returns = (range->flags & SP_BRANCH_RETURN) && nr >= first;

		ops[nr] = (struct sp_stack_op){
			.call = returns ? get_returned_call(decoded, range) : range->from,
			.range = range->from == SP_PC_OUTSIDE ? 0 : decoded->ranges[nr],
			.kind = returns			      ? SP_STACK_OP_PUSH :
				range->flags & SP_BRANCH_CALL ? SP_STACK_OP_POP :
								SP_STACK_OP_NONE,
		};
		nr++;
		if (range->flags & SP_RANGE_INVALID)
			break;
	}
	return nr;
}

/* Submit the decoded ranges, or else @ip, under the decoded callers. */
static void submit_request(struct sp_unwinder *unwinder, u32 ip)
{
	struct sp_decoded_sample *decoded = &unwinder->decoded;
	struct sp_unwind_request *request;
	u32 nr_ops = write_stack_ops(decoded, unwinder->ops);

	/* The callchain of a trace is synthesized from its branches, so it needs no repair. */
	if (unwinder->config.policy->restore_callers &&
	    !(decoded->sample->flags & SP_SAMPLE_TRACED)) {
		if (nr_ops)
			nr_ops = sp_callchain_repairer__repair_branch_sample(
				unwinder->repairer, decoded, unwinder->ops, nr_ops);
		else if (decoded->nr_callers)
			sp_callchain_repairer__repair_ip_sample(unwinder->repairer, decoded, ip);
	}
	request = sp_context_unwinder__reserve(unwinder->context_unwinder, nr_ops,
					       decoded->nr_callers);
	*request = (struct sp_unwind_request){
		.counts = &decoded->target->counts,
		.weight = decoded->weight,
		.nr_ops = nr_ops,
		.nr_callers = decoded->nr_callers,
		.ip = ip,
	};
	memcpy(request->ops, unwinder->ops, nr_ops * sizeof(*request->ops));
	memcpy(sp_unwind_request__callers(request), decoded->callers,
	       decoded->nr_callers * sizeof(*decoded->callers));
	sp_context_unwinder__commit(unwinder->context_unwinder, request);
}

static void count_ranges(const struct sp_decoded_sample *decoded)
{
	struct sp_counts *counts = &decoded->target->counts;
	u64 weight = decoded->weight;

	for (u32 i = 0; i < decoded->nr_ranges; i++)
		sp_sat_add_to(&counts->ranges.v[decoded->ranges[i]].weight, weight);
	for (u64 bits = decoded->mispredicted; bits; bits &= bits - 1)
		sp_sat_add_to(
			&counts->ranges.v[decoded->ranges[__builtin_ctzll(bits)]].mispredicted,
			weight);
}

static enum sp_drop_reason add_branch_sample(struct sp_unwinder *unwinder, u64 time)
{
	struct sp_decoded_sample *decoded = &unwinder->decoded;
	const struct sp_count_policy *policy = unwinder->config.policy;
	u32 flags = decoded->sample->flags;

	if (!sp_decoded_sample__read_branches(decoded, policy->filter_branch_entries))
		return SP_DROP_OTHER_BINARY;
	if (flags & SP_SAMPLE_CALLCHAIN) {
		sp_decoded_sample__read_callchain(decoded);
		if (policy->drop_prolog_epilog && decoded->leaf == SP_PC_NONE)
			return SP_DROP_BAD_CALL_CHAIN;
		if (policy->drop_prolog_epilog &&
		    sp_insn_cache__in_prolog_or_epilog(decoded->insn_cache, decoded->leaf))
			return SP_DROP_PROLOG_EPILOG;
	}
	decoded->target->counts.sample_kinds |= SP_KIND_BRANCH_STACKS;
	count_ranges(decoded);
	sp_decoded_sample__add_range_times(decoded, time);
	if ((flags & SP_SAMPLE_CALLCHAIN) && !unwinder->config.ignore_stacks) {
		decoded->target->counts.has_contexts = true;
		submit_request(unwinder, SP_PC_NONE);
	}
	return SP_KEPT;
}

/* A sample whose IP is in another binary still shows which calls of this binary were active. */
static enum sp_drop_reason add_ip_sample(struct sp_unwinder *unwinder, u64 time)
{
	struct sp_decoded_sample *decoded = &unwinder->decoded;
	u32 pc = sp_decoded_sample__read_ip(decoded);

	if ((decoded->sample->flags & SP_SAMPLE_CALLCHAIN) && !unwinder->config.ignore_stacks) {
		sp_decoded_sample__read_callchain(decoded);
		decoded->target->counts.has_contexts = true;
	}
	submit_request(unwinder, pc);
	if (pc == SP_PC_OUTSIDE)
		return SP_DROP_OTHER_BINARY;
	decoded->target->counts.sample_kinds |= SP_KIND_IP_SAMPLES;
	sp_decoded_sample__add_pc_time(decoded, pc, time);
	return SP_KEPT;
}

static void add_branch_miss_sample(struct sp_unwinder *unwinder)
{
	struct sp_decoded_sample *decoded = &unwinder->decoded;
	u32 pc = sp_decoded_sample__read_ip(decoded);

	if (pc == SP_PC_OUTSIDE)
		return;
	sp_sat_add_to(sp_map__findnew(&decoded->target->counts.branch_miss_counts, pc),
		      decoded->weight);
	decoded->target->counts.nr_miss_samples += decoded->samples;
}

/* The key of @entry has one struct sp_binary_sample for each binary that the sample refers to. */
static void add_cache_entry(struct sp_sample_cache *cache,
			    const struct sp_sample_cache_entry *entry)
{
	struct sp_unwinder *unwinder = container_of(cache, struct sp_unwinder, cache);
	const struct sp_binary_sample *sample;
	u32 disposition = 0, flags = 0;

	for (size_t offset = 0; offset < entry->size; offset += sp_binary_sample__size(sample)) {
		enum sp_drop_reason reason;

		sample = (const void *)entry->key + offset;
		flags = sample->flags;
		sp_decoded_sample__init(&unwinder->decoded, sample, entry->samples, entry->weight);
		if (sample->flags & SP_SAMPLE_BRANCH_MISS) {
			add_branch_miss_sample(unwinder);
			return;
		}
		if (sample->flags & SP_SAMPLE_IP_ONLY)
			reason = add_ip_sample(unwinder, entry->first_time);
		else
			reason = add_branch_sample(unwinder, entry->first_time);
		if (reason == SP_KEPT)
			sp_counts__add_samples(&sample->target->counts, entry->samples,
					       entry->weight, entry->period_gcd);
		if (reason != SP_DROP_OTHER_BINARY)
			disposition = sp_sample_stats__findnew_disposition(
				unwinder->stats, disposition, sample->target->index, reason);
	}
	if (!disposition && (flags & SP_SAMPLE_UNMAPPED_KERNEL))
		unwinder->stats->dropped[SP_DROP_UNMAPPED_KERNEL] += entry->samples;
	else
		unwinder->stats->dispositions.v[disposition].samples += entry->samples;
}

/* Return the mapping that contains @address, for use as the next @hint. */
static const struct sp_mapping *add_sampled_mapping(struct sp_unwinder *unwinder,
						    const struct sp_address_space *space,
						    const struct sp_mapping *hint, u64 address)
{
	const struct sp_mapping *mapping;

	if (hint && sp_mapping__contains(hint, address))
		return hint;
	mapping = sp_address_space__find(space, address);
	if (!mapping || !mapping->pc)
		return mapping;
	sp_vec__for_each(known, &unwinder->sampled_mappings) {
		if ((*known)->target == mapping->target)
			return mapping;
	}
	sp_vec__push(&unwinder->sampled_mappings, mapping);
	return mapping;
}

static int cmp_target_index(const void *a, const void *b, void *arg __maybe_unused)
{
	return sp_cmp((*(const struct sp_mapping *const *)a)->target->index,
		      (*(const struct sp_mapping *const *)b)->target->index);
}

static void add_sampled_mappings(struct sp_unwinder *unwinder, const struct sp_sample *sample,
				 const struct sp_address_space *space)
{
	const struct sp_mapping *last = NULL;

	if (space->only_mapping) {
		sp_vec__push(&unwinder->sampled_mappings, space->only_mapping);
		return;
	}
	for (u32 i = 0; i < sample->nr_branches; i++) {
		last = add_sampled_mapping(unwinder, space, last, sample->branches[i].to);
		last = add_sampled_mapping(unwinder, space, last, sample->branches[i].from);
	}
	if (!sample->nr_branches) {
		last = add_sampled_mapping(unwinder, space, last, sample->ip);
		for (u32 i = 0; i < sample->nr_callchain; i++)
			last = add_sampled_mapping(unwinder, space, last,
						   sp_sample__callchain(sample)[i]);
	}
}

static bool has_kernel_address(const struct sp_sample *sample)
{
	u64 address_bits = sample->ip | (sample->nr_callchain ? *sp_sample__callchain(sample) : 0);

	for (u32 i = 0; i < sample->nr_branches; i++)
		address_bits |= sample->branches[i].from | sample->branches[i].to;
	return sp_is_kernel_address(address_bits);
}

static void find_sampled_mappings(struct sp_unwinder *unwinder, const struct sp_sample *sample)
{
	if (sample->space->flags)
		add_sampled_mappings(unwinder, sample, sample->space);
	if (sample->kernel->flags && has_kernel_address(sample))
		add_sampled_mappings(unwinder, sample, sample->kernel);
	/* Sort, so that the same binaries give the same key and the same disposition. */
	sp_vec__sort(&unwinder->sampled_mappings, cmp_target_index, NULL);
}

static const struct sp_sample *normalize_sample(struct sp_unwinder *unwinder,
						const struct sp_sample *sample)
{
	sp_vec__reserve(&unwinder->normalized, (u64 *)sp_sample__next(sample) - (u64 *)sample);
	sp_sample__normalize((void *)unwinder->normalized.v, sample);
	return (void *)unwinder->normalized.v;
}

void sp_unwinder__add(struct sp_unwinder *unwinder, const struct sp_sample *sample)
{
	const struct sp_mapping *ip_mapping = sp_sample__find_mapping(sample, sample->ip);
	bool unmapped = !ip_mapping && sp_is_kernel_address(sample->ip) && sample->kernel->flags;

	if (unlikely(sp_sample__get_space_flags(sample) & (SP_SPACE_THUNKS | SP_SPACE_SIGNED)))
		sample = normalize_sample(unwinder, sample);
	unwinder->sampled_mappings.nr = 0;
	if (!(sample->flags & SP_SAMPLE_BRANCH_MISS)) {
		find_sampled_mappings(unwinder, sample);
		if (ip_mapping)
			ip_mapping->target->nr_ip_samples++;
	} else if (ip_mapping && ip_mapping->pc) {
		sp_vec__push(&unwinder->sampled_mappings, ip_mapping);
	} else {
		return;
	}
	if (unlikely(unmapped) && !unwinder->sampled_mappings.nr) {
		unwinder->stats->dropped[SP_DROP_UNMAPPED_KERNEL]++;
		return;
	}
	sp_sample_cache__begin_key(&unwinder->cache);
	sp_vec__for_each(mapping, &unwinder->sampled_mappings)
		sp_binary_sample__append(&unwinder->cache.staged, sample, *mapping,
					 unwinder->config.policy->skip_kernel_entries,
					 unmapped ? SP_SAMPLE_UNMAPPED_KERNEL : 0);
	sp_sample_cache__end_key(&unwinder->cache, sample->period, sample->time);
}

struct sp_unwinder *sp_unwinder__new(const struct sp_unwind_config *config,
				     struct sp_sample_stats *stats, unsigned int jobs)
{
	struct sp_unwinder *unwinder = sp_new_array(unwinder, 1);

	unwinder->config = *config;
	unwinder->stats = stats;
	unwinder->context_unwinder = sp_context_unwinder__new(jobs > 1);
	unwinder->repairer = sp_callchain_repairer__new();
	sp_sample_cache__init(&unwinder->cache, add_cache_entry);
	unwinder->decoded.repairs = stats->repairs;
	sp_vec__get_or_grow(&stats->dispositions, 0);
	return unwinder;
}

void sp_unwinder__delete(struct sp_unwinder *unwinder)
{
	sp_sample_cache__exit(&unwinder->cache);
	sp_callchain_repairer__delete(unwinder->repairer);
	sp_context_unwinder__delete(unwinder->context_unwinder);
	sp_vec__free(&unwinder->sampled_mappings);
	sp_vec__free(&unwinder->normalized);
	free(unwinder);
}
