/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sample statistics: how many samples were used, dropped or repaired, and why.
 *
 * A sample can refer to several binaries, and which of them get a profile is known only at the
 * end. So samples are counted by their disposition: the list of the binaries that they refer to,
 * with the drop reason in each.
 */
#ifndef __SPROFGEN_COUNTS_SAMPLE_STATS_H
#define __SPROFGEN_COUNTS_SAMPLE_STATS_H

#include "util/sprofgen/base/hash-table.h"

/* Aggregate files store these numbers, so add new values at the end. */
enum sp_drop_reason {
	SP_KEPT,
	SP_DROP_OTHER_EVENT,
	SP_DROP_FILTERED,
	SP_DROP_NO_BRANCH_STACK,
	SP_DROP_CALL_STACK_MODE,
	SP_DROP_SOME_BRANCHES,
	SP_DROP_OTHER_BINARY,
	SP_DROP_PROLOG_EPILOG,
	SP_DROP_BAD_CALL_CHAIN,
	SP_DROP_NO_PROFILE,
	SP_DROP_UNKNOWN_EVENT,
	SP_DROP_NOT_COUNTED,
	SP_DROP_LATER_REASON,
	SP_DROP_UNMAPPED_KERNEL,
	SP_DROP__NR,
};

/**
 * enum sp_repair - corrections to samples that were used
 * @SP_REPAIR_WRONG_PATH: speculative branch entries that were omitted
 * @SP_REPAIR_OTHER_PRIVILEGE: branch entries to or from the kernel that were omitted
 * @SP_REPAIR_TRUNCATED_CALLCHAIN: callchains truncated at an address that follows no call
 * @SP_REPAIR_RESTORED_CALLER: callchains to which a missing caller was added
 * @SP_REPAIR_DUPLICATE_BRANCH: branch stacks whose duplicated newest entry was omitted
 * @SP_REPAIR_LATE_CALLCHAIN: callchains that were realigned with an earlier branch stack or IP
 * @SP_REPAIR_FALSE_EDGE: callchains truncated at a call that cannot reach the next frame
 * @SP_REPAIR__NR: the number of values
 *
 * Aggregate files store these numbers, so add new values at the end.
 */
enum sp_repair {
	SP_REPAIR_WRONG_PATH,
	SP_REPAIR_OTHER_PRIVILEGE,
	SP_REPAIR_TRUNCATED_CALLCHAIN,
	SP_REPAIR_RESTORED_CALLER,
	SP_REPAIR_DUPLICATE_BRANCH,
	SP_REPAIR_LATE_CALLCHAIN,
	SP_REPAIR_FALSE_EDGE,
	SP_REPAIR__NR,
};

/**
 * struct sp_disposition - a node in a list of (binary, drop reason) pairs
 * @parent: ID of the rest of the list; disposition 0 is the empty list
 * @target: index of the binary
 * @drop_reason: enum sp_drop_reason in that binary
 * @samples: the number of samples that have exactly this list
 */
struct sp_disposition {
	u32 parent;
	u32 target;
	u32 drop_reason;
	u64 samples;
};

/**
 * struct sp_sample_stats - the statistics of all samples; all zeros is empty
 * @dispositions: by ID
 * @index: finds an ID in @dispositions
 * @dropped: by enum sp_drop_reason, the samples that were dropped before any binary was examined
 * @repairs: by enum sp_repair
 * @skipped_records: records of types that this perf does not know
 * @lost: records that the kernel lost while recording
 */
struct sp_sample_stats {
	DECLARE_VEC(struct sp_disposition) dispositions;
	struct sp_index index;
	u64 dropped[SP_DROP__NR];
	u64 repairs[SP_REPAIR__NR];
	u64 skipped_records;
	u64 lost;
};

/* Return the ID of the disposition that extends @parent by the pair (@target, @reason). */
static inline u32 sp_sample_stats__findnew_disposition(struct sp_sample_stats *stats, u32 parent,
						       u32 target, enum sp_drop_reason reason)
{
	const struct sp_disposition *dispositions = stats->dispositions.v;
	u32 id = sp_index__intern(&stats->index, sp_hash3(parent, target, reason), candidate,
				  dispositions[candidate].parent == parent &&
				  dispositions[candidate].target == target &&
				  dispositions[candidate].drop_reason == reason);

	if (unlikely(id >= stats->dispositions.nr)) {
		*sp_vec__get_or_grow(&stats->dispositions, id) = (struct sp_disposition){
			.parent = parent,
			.target = target,
			.drop_reason = reason,
		};
	}
	return id;
}

/**
 * sp_sample_stats__compute_totals() - count the samples by their final drop reason
 * @stats: the statistics
 * @target_drop_reasons: for each target, %SP_KEPT if it got a profile, or else the reason
 * @samples: the result, by enum sp_drop_reason
 */
void sp_sample_stats__compute_totals(const struct sp_sample_stats *stats,
				     const enum sp_drop_reason *target_drop_reasons,
				     u64 samples[SP_DROP__NR]);

#define SP_NO_TARGET (~0U)

/**
 * sp_sample_stats__add() - add one set of statistics to another
 * @stats: the result. The added dispositions list their targets in descending order
 * @other: the statistics to add
 * @target_indexes: for each target of @other, its index in @stats, or %SP_NO_TARGET to omit it
 * @multiplier: each sample of @other counts this many times
 */
void sp_sample_stats__add(struct sp_sample_stats *stats, const struct sp_sample_stats *other,
			  const u32 *target_indexes, u64 multiplier);
void sp_sample_stats__exit(struct sp_sample_stats *stats);

#endif /* __SPROFGEN_COUNTS_SAMPLE_STATS_H */
