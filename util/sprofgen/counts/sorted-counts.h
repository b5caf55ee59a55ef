/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counts of a binary as sorted arrays. Equal counts give equal arrays, regardless of the order
 * in which they were added, so aggregates store this form.
 */
#ifndef __SPROFGEN_COUNTS_SORTED_COUNTS_H
#define __SPROFGEN_COUNTS_SORTED_COUNTS_H

#include "util/sprofgen/counts/target.h"

/**
 * struct sp_sorted_counts - struct sp_counts in canonical order; all zeros is empty
 * @ranges: in the order of sp_counts__sort_ranges()
 * @contexts: in the order of sp_counts__sort_contexts()
 * @context_counts: sorted by key
 * @ip_counts: sorted by key
 * @branch_miss_counts: sorted by key
 * @first_times: sorted by key
 * @samples: as in struct sp_counts
 * @weight: as in struct sp_counts
 * @period_gcd: as in struct sp_counts
 * @nr_miss_samples: as in struct sp_counts
 * @sample_kinds: as in struct sp_counts
 * @has_contexts: as in struct sp_counts
 */
struct sp_sorted_counts {
	struct sp_branch_ranges ranges;
	struct sp_contexts contexts;
	struct sp_entries context_counts, ip_counts, branch_miss_counts, first_times;
	u64 samples, weight, period_gcd, nr_miss_samples;
	u32 sample_kinds;
	bool has_contexts;
};

/* Initialize @sorted with a copy of @counts. */
void sp_sorted_counts__init(struct sp_sorted_counts *sorted, const struct sp_counts *counts);
void sp_sorted_counts__exit(struct sp_sorted_counts *sorted);

/* Set @sorted->sample_kinds from the tables, as version 1 aggregates do not store the mask. */
void sp_sorted_counts__derive_sample_kinds(struct sp_sorted_counts *sorted);
/* Count each sample @multiplier times. */
void sp_sorted_counts__scale(struct sp_sorted_counts *sorted, u64 multiplier);
/* Discard all contexts, like sp_counts__flatten(). */
void sp_sorted_counts__flatten(struct sp_sorted_counts *sorted);
u32 sp_sorted_counts__get_max_pc(const struct sp_sorted_counts *sorted);

void sp_counts__add_sorted(struct sp_counts *counts, const struct sp_sorted_counts *sorted);

/**
 * sp_target__add_sorted_counts() - add counts that were read from a file
 * @target: must have an image
 * @sorted: freed by this call. Its pcs must be below the pc_limit of the image
 *
 * Nothing else in @sorted is trusted: each pc and range is checked against the instructions, as it
 * is for a sample.
 */
void sp_target__add_sorted_counts(struct sp_target *target, struct sp_sorted_counts *sorted);

#endif /* __SPROFGEN_COUNTS_SORTED_COUNTS_H */
