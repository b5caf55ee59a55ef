/* SPDX-License-Identifier: GPL-2.0 */
/* Relates the weights in struct sp_counts to numbers of independent observations. */
#ifndef __SPROFGEN_COUNTS_OBSERVATIONS_H
#define __SPROFGEN_COUNTS_OBSERVATIONS_H

#include "util/sprofgen/counts/counts.h"

/*
 * Returns the mean number of ranges in a branch stack, or 0 without branch stacks. A branch is as
 * often the oldest of a stack, which has no range, as it is at any other position.
 */
static inline double sp_counts__get_branch_stack_depth(const struct sp_counts *counts)
{
	__uint128_t oldest = 0, newer = 0;

	if (!(counts->sample_kinds & SP_KIND_BRANCH_STACKS))
		return 0;
	sp_vec__for_each(range, &counts->ranges) {
		if (range->from < SP_PC_FIRST)
			continue;
		if (range->start)
			newer += range->weight;
		else
			oldest += range->weight;
	}
	return oldest ? (double)newer / oldest : 0;
}

/*
 * Returns the weight of one independent observation. If the period is below @depth, branch stacks
 * overlap and repeat each other. A period of 1 means that the weights are not periods.
 */
static inline double sp_counts__get_observation_weight(const struct sp_counts *counts, double depth)
{
	double period = (double)counts->weight / (counts->samples ?: 1);

	return period > 1 ? max(period, depth) : 1;
}

#endif /* __SPROFGEN_COUNTS_OBSERVATIONS_H */
