/* SPDX-License-Identifier: GPL-2.0 */
/* Queries about which code of a binary its counts cover. */
#ifndef __SPROFGEN_GEN_COVERAGE_H
#define __SPROFGEN_GEN_COVERAGE_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/program/program.h"

/* Set @pcs to every pc that occurs in @counts. */
void sp_list_sampled_pcs(struct sp_pc_set *pcs, const struct sp_counts *counts,
			 const struct sp_image *image);

/*
 * Return an array, indexed by name, of whether a range starts in that function. Code without counts
 * in such a function is known to be cold. The caller frees the array.
 */
bool *sp_find_executed_functions(const struct sp_program *program, const struct sp_counts *counts);

/**
 * struct sp_range_totals - Execution counts of ranges, in the units of the profile.
 * @counted: Ranges that contribute to the profile.
 * @invalid: Ranges that cannot have run, according to their instructions.
 * @unattributed: Ranges in code that has no probes or lines.
 */
struct sp_range_totals {
	u64 counted;
	u64 invalid;
	u64 unattributed;
};

/* If @program is NULL, no range is unattributed. */
struct sp_range_totals sp_sum_range_totals(const struct sp_program *program,
					   const struct sp_counts *counts);

#endif /* __SPROFGEN_GEN_COVERAGE_H */
