/* SPDX-License-Identifier: GPL-2.0 */
/* The natural loops of a function, and their trip counts. */
#ifndef __SPROFGEN_ANALYSIS_LOOPS_H
#define __SPROFGEN_ANALYSIS_LOOPS_H

#include "util/sprofgen/analysis/cfg-counts.h"

/**
 * struct sp_loop_block - what loop analysis knows of a block
 * @rank: 1 + its index in sp_loops.order; 0 if it is unreachable
 * @first_in: index of its first edge in sp_loops.incoming
 * @nr_in: number of incoming edges
 * @is_latch: its branch decides whether a loop continues
 * @trip_count: mean iterations of that loop; 0 if no entry or exit was observed
 * @dominator: rank of its immediate dominator; 0 for a root
 * @header: 1 + the header of the last loop in which it was found
 * @next_edge: number of its edges that the depth-first search has followed
 * @root: 1 + the index in sp_loops.roots of the root from which it was first reached
 */
struct sp_loop_block {
	u32 rank;
	u32 first_in, nr_in;
	bool is_latch;
	double trip_count;
	u32 dominator;
	u32 header;
	u32 next_edge;
	u32 root;
};

/* Starts as all zeroes, and can be reused for any number of functions. */
struct sp_loops {
	DECLARE_VEC(struct sp_loop_block) blocks; /* as in the graph */
	DECLARE_VEC(u32) order;	/* blocks, in reverse postorder */
	DECLARE_VEC(u32) incoming; /* edges, by the block that they lead to */

	const struct sp_cfg_counts *cfg_counts;
	DECLARE_VEC(bool) live;	/* by edge */
	DECLARE_VEC(u32) roots, worklist, uncertain;
};

void sp_loops__find(struct sp_loops *loops, const struct sp_cfg_counts *cfg_counts);
void sp_loops__exit(struct sp_loops *loops);

#endif /* __SPROFGEN_ANALYSIS_LOOPS_H */
