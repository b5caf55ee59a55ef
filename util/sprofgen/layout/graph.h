/* SPDX-License-Identifier: GPL-2.0 */
/* The input of the ordering algorithms: the blocks of a function, or the functions of a binary. */
#ifndef __SPROFGEN_LAYOUT_GRAPH_H
#define __SPROFGEN_LAYOUT_GRAPH_H

#include "util/sprofgen/base/mem.h"

/* An invalid node index. */
#define SP_NO_NODE (~0U)

struct sp_layout_node {
	u32 size; /* in bytes; at least 1 */
	u64 count;
};

/**
 * struct sp_layout_edge - a jump, a fall-through or a call
 * @from: index of the source node
 * @to: index of the target node
 * @count: number of executions, in any unit that is common to the graph; not 0
 * @is_indirect: it is an indirect jump, which is taken wherever its target is
 */
struct sp_layout_edge {
	u32 from, to;
	u64 count;
	bool is_indirect;
};

DEFINE_VEC(sp_layout_edges, struct sp_layout_edge);

struct sp_layout_graph {
	DECLARE_VEC(struct sp_layout_node) nodes;
	struct sp_layout_edges edges;
};

static inline void sp_layout_graph__exit(struct sp_layout_graph *graph)
{
	sp_vec__free(&graph->nodes);
	sp_vec__free(&graph->edges);
}

#endif /* __SPROFGEN_LAYOUT_GRAPH_H */
