/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the branches that together make up one `a || b` or `a && b`, however nested. */
#ifndef __SPROFGEN_ANALYSIS_CONDITIONS_H
#define __SPROFGEN_ANALYSIS_CONDITIONS_H

#include "util/sprofgen/analysis/loops.h"

/* One for each block. A condition's terms form a list, whose first element has the exits. */
struct sp_condition_term {
	u32 nr_terms;  /* 0 unless it is the first */
	u32 next, last;	/* blocks; @next is SP_NO_BLOCK at the end */
	struct sp_condition_exit {
		u32 block;
		u32 nr_edges; /* of those into @block */
		u64 count;
	} exits[2];  /* the one that comes first in the source, then the other */
};

DEFINE_VEC(sp_condition_terms, struct sp_condition_term);

/* Fills @terms, whose storage is reused, for the function that @loops describes. */
void sp_condition_terms__combine(struct sp_condition_terms *terms, const struct sp_loops *loops);

#endif /* __SPROFGEN_ANALYSIS_CONDITIONS_H */
