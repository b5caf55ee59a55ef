/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Combines the profiles of several binaries into one file, for a repeated --binary or a directory.
 * The format writes each profile to memory, and they are merged as stored profiles, so the result
 * is that of `perf sprofgen merge` in every format.
 */
#ifndef __SPROFGEN_CONVERT_COMBINE_H
#define __SPROFGEN_CONVERT_COMBINE_H

#include "util/sprofgen/convert/conversion.h"
#include "util/sprofgen/format/stored-merge.h"

/**
 * struct sp_combined_profile - the sum of the profiles so far
 * @output: the file for the sum
 * @sum: the profile, valid if @nr_binaries is not 0
 * @nr_binaries: the number of profiles in @sum
 * @is_inferred: its counts were inferred from IP samples
 * @mean_period: the mean sample period of all selected binaries, which is the unit of @sum
 * @conflicts: the functions that were omitted because their probe checksums differ
 */
struct sp_combined_profile {
	struct sp_output *output;
	struct sp_stored_profile sum;
	size_t nr_binaries;
	bool is_inferred;
	double mean_period;
	struct sp_merge_conflicts conflicts;
};

/* Sorts @targets by descending weight, because the first version of a function takes precedence. */
void sp_combined_profile__init(struct sp_combined_profile *combined, struct sp_output *output,
			       struct sp_targets *targets);
void sp_combined_profile__exit(struct sp_combined_profile *combined);

/* Adds the generated profile of @conversion, in place of writing it. Returns as any stage does. */
int sp_combined_profile__add(struct sp_combined_profile *combined,
			     struct sp_conversion *conversion);
/* Writes the sum, and merges the Next lines of @report. Returns -errno, with a message. */
int sp_combined_profile__write(struct sp_combined_profile *combined,
			       struct sp_summary_report *report, unsigned int jobs);

#endif /* __SPROFGEN_CONVERT_COMBINE_H */
