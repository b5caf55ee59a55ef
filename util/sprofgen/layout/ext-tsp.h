/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Orders basic blocks for the extended traveling salesman (ext-TSP) objective of Newell and
 * Pupyrev, with Propeller's parameters. An edge scores its count times:
 *
 *	10		for a fall-through
 *	1 - d / 1024	for a forward jump
 *	1 - d / 680	for a backward jump
 *
 * where d is the distance in bytes from the end of its source to the start of its target, and no
 * score is below 0. An indirect jump is never a fall-through.
 */
#ifndef __SPROFGEN_LAYOUT_EXT_TSP_H
#define __SPROFGEN_LAYOUT_EXT_TSP_H

#include "util/sprofgen/layout/graph.h"

/* Returns the score of @order, which lists each node of @graph once. */
double sp_ext_tsp__compute_score(const struct sp_layout_graph *graph, const u32 *order);

/**
 * sp_ext_tsp__order_blocks() - find an order with a high score, in near-linear time
 * @graph: has at least one node; node 0 is the entry
 * @order: receives each node index once, starting with 0. It never scores less than index order
 */
void sp_ext_tsp__order_blocks(const struct sp_layout_graph *graph, u32 *order);

#endif /* __SPROFGEN_LAYOUT_EXT_TSP_H */
