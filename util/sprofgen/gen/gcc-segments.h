/* SPDX-License-Identifier: GPL-2.0 */
/* The control-flow graph that the recorded ranges show, with the weights of its nodes and edges. */
#ifndef __SPROFGEN_GEN_GCC_SEGMENTS_H
#define __SPROFGEN_GEN_GCC_SEGMENTS_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/program/program.h"

/**
 * struct sp_segment - The code from @start to the next segment. No range starts or ends inside it.
 * @start: Its first pc.
 * @is_loop: Its last instruction is a conditional branch to @start.
 * @weight: Of its executions.
 * @fall_through_weight: Of those that continue with the next segment, after a call if there is one.
 */
struct sp_segment {
	u32 start;
	bool is_loop;
	u64 weight, fall_through_weight;
};

/* An edge between two segments, by index. Ranges from IP samples have no taken edges. */
struct sp_segment_edge {
	u32 from, to;
	u64 weight;
};

struct sp_segments {
	DECLARE_VEC(struct sp_segment) all; /* by pc, from 0; the last one has no weight */
	DECLARE_VEC(struct sp_segment_edge) edges; /* sorted by @to */
};

void sp_segments__init(struct sp_segments *segments, const struct sp_program *program,
		       const struct sp_counts *counts);
void sp_segments__exit(struct sp_segments *segments);

/* Return the index of the segment that contains @pc. */
static inline u32 sp_segments__find(const struct sp_segments *segments, u32 pc)
{
	return sp_vec__lower_bound(&segments->all, start, pc + 1) - 1;
}

/* Return the first edge that enters segment @index or a later one. */
static inline const struct sp_segment_edge *
sp_segments__find_edges(const struct sp_segments *segments, u32 index)
{
	return segments->edges.v + sp_vec__lower_bound(&segments->edges, to, index);
}

#endif /* __SPROFGEN_GEN_GCC_SEGMENTS_H */
