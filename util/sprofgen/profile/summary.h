/* SPDX-License-Identifier: GPL-2.0 */
/* The distribution of a profile's counts, from which compilers derive hot and cold thresholds. */
#ifndef __SPROFGEN_PROFILE_SUMMARY_H
#define __SPROFGEN_PROFILE_SUMMARY_H

#include "util/sprofgen/profile/profile.h"

#define SP_NR_CUTOFFS 16
/* In parts per million of the total. */
#define SP_CUTOFF_TOP 100000
#define SP_CUTOFF_HOT 990000
#define SP_CUTOFF_COLD 999999

/**
 * struct sp_summary - LLVM's ProfileSummary
 * @total: the sum of all counts of locations
 * @max_count: the largest of those counts
 * @max_head: the largest entry count of a function
 * @nr_counts: the number of counts
 * @nr_functions: the number of functions with a base profile or a context
 * @cutoffs: in each, the largest @nr_counts counts, down to @min_count, make up @percentile
 *	     millionths of @total
 */
struct sp_summary {
	u64 total, max_count, max_head;
	u64 nr_counts, nr_functions;
	struct sp_cutoff {
		u32 percentile;
		u64 min_count, nr_counts;
	} cutoffs[SP_NR_CUTOFFS];
};

/* Sums the contexts of each function first. Unexpanded zero sets are missing from @nr_counts. */
void sp_summary__init(struct sp_summary *summary, const struct sp_profile *profile);
/* Returns the minimum count at @percentile, which is one of the SP_CUTOFF_* values. */
u64 sp_summary__get_threshold(const struct sp_summary *summary, u32 percentile);

/*
 * Returns the density of a finalized profile: the lowest mean count of a location among the
 * densest functions that together hold @percentile millionths of all samples.
 */
double sp_profile__compute_density(const struct sp_profile *profile, u32 percentile);

#endif /* __SPROFGEN_PROFILE_SUMMARY_H */
