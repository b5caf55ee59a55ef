/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compares two stored profiles. Each is scaled to a sum of 1, and an overlap is the sum, over some
 * kind of key, of the smaller of the two shares: 1 for proportional profiles, 0 for disjoint ones.
 */
#ifndef __SPROFGEN_ANALYSIS_PROFILE_DIFF_H
#define __SPROFGEN_ANALYSIS_PROFILE_DIFF_H

#include "util/sprofgen/profile/function-index.h"

enum {
	SP_DIFF_OLD,
	SP_DIFF_NEW,
	SP_NR_DIFF_SIDES
};

/**
 * struct sp_function_diff - One function in both profiles.
 * @name: Its id in the string pool of the old profile.
 * @samples: By side, see &sp_indexed_function.samples.
 * @shares: By side, @samples as a fraction of all samples.
 */
struct sp_function_diff {
	u32 name;
	u64 samples[SP_NR_DIFF_SIDES];
	double shares[SP_NR_DIFF_SIDES];
};

/**
 * struct sp_profile_diff - The result of a comparison.
 * @has_comparable_locations: Both profiles are by line, or both are by probe.
 * @overlap: Of the counts by function and location, summed over all instances. It is
 *           @function_overlap unless @has_comparable_locations.
 * @context_overlap: Of the counts by instance and location; 0 unless @has_comparable_locations.
 * @function_overlap: Of the samples by function.
 * @functions: The functions of either profile, by descending change in share.
 */
struct sp_profile_diff {
	bool has_comparable_locations;
	double overlap, context_overlap, function_overlap;
	DECLARE_VEC(struct sp_function_diff) functions;
};

/*
 * @name_map has, for each name of @new_index, its id in the string pool of @old_index, which must
 * have been built after those names were added. This adds locations to the old profile.
 */
void sp_profile_diff__init(struct sp_profile_diff *diff, const struct sp_function_index *old_index,
			   const struct sp_function_index *new_index, const u32 *name_map);
void sp_profile_diff__exit(struct sp_profile_diff *diff);

static inline double sp_function_diff__get_change(const struct sp_function_diff *function)
{
	return function->shares[SP_DIFF_NEW] - function->shares[SP_DIFF_OLD];
}

#endif /* __SPROFGEN_ANALYSIS_PROFILE_DIFF_H */
