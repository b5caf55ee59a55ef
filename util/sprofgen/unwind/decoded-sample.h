/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A struct sp_binary_sample decoded against the instructions of its binary: branches become
 * ranges, and return addresses become calls.
 */
#ifndef __SPROFGEN_UNWIND_DECODED_SAMPLE_H
#define __SPROFGEN_UNWIND_DECODED_SAMPLE_H

#include "util/sprofgen/counts/sample-stats.h"
#include "util/sprofgen/unwind/binary-sample.h"

/**
 * struct sp_decoded_sample - the sample that is being unwound; reused for every sample
 * @repairs: &sp_sample_stats.repairs; not owned
 * @sample: the sample to decode; not owned
 * @target: its binary; not owned
 * @insn_cache: the instructions of @target; not owned
 * @samples: the number of samples that are equal to @sample
 * @weight: the sum of their periods
 * @nr_ranges: length of @ranges
 * @ranges: range IDs, newest first; set by sp_decoded_sample__read_branches()
 * @mispredicted: one bit for each of the first 64 @ranges
 * @leaf: the first entry of the callchain, or SP_PC_NONE if the callchain is empty
 * @nr_callers: length of @callers
 * @callers: pcs of calls, innermost first; set by sp_decoded_sample__read_callchain(). Consecutive
 *	frames outside the binary are one SP_PC_OUTSIDE, or none if they include @leaf
 * @branch_pcs: the source and the target of each branch in @ranges
 */
struct sp_decoded_sample {
	u64 *repairs;

	const struct sp_binary_sample *sample;
	struct sp_target *target;
	struct sp_insn_cache *insn_cache;
	u64 samples, weight;

	u32 nr_ranges;
	u32 ranges[SP_MAX_BRANCHES];
	u64 mispredicted;

	u32 leaf;
	u32 nr_callers;
	u32 callers[SP_MAX_CALLCHAIN];

	u32 branch_pcs[2 * SP_MAX_BRANCHES + 2];
};

static inline void sp_decoded_sample__init(struct sp_decoded_sample *decoded,
					   const struct sp_binary_sample *sample, u64 samples,
					   u64 weight)
{
	decoded->sample = sample;
	decoded->target = sample->target;
	decoded->insn_cache = sp_target__get_insn_cache(sample->target);
	decoded->samples = samples;
	decoded->weight = weight;
	decoded->nr_ranges = 0;
	decoded->nr_callers = 0;
}

/* Return the range of branch @index, where the newest is 0. */
static inline const struct sp_branch_range *
sp_decoded_sample__get_range(const struct sp_decoded_sample *decoded, u32 index)
{
	return &decoded->target->counts.ranges.v[decoded->ranges[index]];
}

/* Return whether the callchain comes from a frame-pointer walk, which can skip callers. */
static inline bool sp_decoded_sample__uses_frame_pointers(const struct sp_decoded_sample *decoded)
{
	return !(decoded->sample->flags & SP_SAMPLE_UNWOUND) &&
	       !decoded->insn_cache->image->has_orc;
}

/* Return the IP of a sample without branches: the pc of an instruction, or SP_PC_OUTSIDE. */
u32 sp_decoded_sample__read_ip(struct sp_decoded_sample *decoded);
/*
 * Set @decoded->ranges. If @drop_duplicate, omit a newest entry that the CPU recorded twice. Return
 * false if no branch belongs to the binary.
 */
bool sp_decoded_sample__read_branches(struct sp_decoded_sample *decoded, bool drop_duplicate);
/* Set @decoded->leaf and @decoded->callers. */
void sp_decoded_sample__read_callchain(struct sp_decoded_sample *decoded);

#endif /* __SPROFGEN_UNWIND_DECODED_SAMPLE_H */
