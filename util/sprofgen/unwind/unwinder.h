/* SPDX-License-Identifier: GPL-2.0 */
/* Converts samples to the counts of the targets that they refer to. See unwinder.c. */
#ifndef __SPROFGEN_UNWIND_UNWINDER_H
#define __SPROFGEN_UNWIND_UNWINDER_H

#include "util/sprofgen/counts/count-policy.h"
#include "util/sprofgen/counts/sample-stats.h"
#include "util/sprofgen/unwind/sample.h"

/**
 * struct sp_unwind_config - the options that affect how samples are counted
 * @policy: not owned
 * @ignore_stacks: count everything in context 0
 * @ignore_mispredicts: clear the mispredict flags, so that samples repeat far more often
 */
struct sp_unwind_config {
	const struct sp_count_policy *policy;
	bool ignore_stacks;
	bool ignore_mispredicts;
};

struct sp_unwinder;

/**
 * sp_unwinder__new() - create an unwinder, for use by one thread
 * @config: copied
 * @stats: until the unwinder is deleted, it has exclusive access to the dispositions, the repairs
 *	and the count of %SP_DROP_UNMAPPED_KERNEL
 * @jobs: if above 1, contexts are counted on a second thread
 *
 * Return: the unwinder, which the caller passes to sp_unwinder__delete().
 */
struct sp_unwinder *sp_unwinder__new(const struct sp_unwind_config *config,
				     struct sp_sample_stats *stats, unsigned int jobs);
void sp_unwinder__add(struct sp_unwinder *unwinder, const struct sp_sample *sample);
/* Process all added samples, and free @unwinder. The counts are complete only after this. */
void sp_unwinder__delete(struct sp_unwinder *unwinder);

#endif /* __SPROFGEN_UNWIND_UNWINDER_H */
