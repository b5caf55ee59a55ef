/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sorts ranges and contexts into an order that does not depend on their IDs. Each function fills
 * the empty vector @sorted from index 1, and returns an array that maps old IDs to new IDs. The
 * caller frees that array.
 */
#ifndef __SPROFGEN_COUNTS_SORT_H
#define __SPROFGEN_COUNTS_SORT_H

#include "util/sprofgen/counts/counts.h"

/* Sort by from, to and start. Ranges of dropped samples have no weight, and are omitted. */
u32 *sp_counts__sort_ranges(const struct sp_counts *counts, struct sp_branch_ranges *sorted);
/* Sort in depth-first order, with siblings in ascending order of call. */
u32 *sp_counts__sort_contexts(const struct sp_counts *counts, struct sp_contexts *sorted);

#endif /* __SPROFGEN_COUNTS_SORT_H */
