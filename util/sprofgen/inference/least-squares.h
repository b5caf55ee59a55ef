/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Weighted least squares on a flow network: given a noisy estimate for each arc, finds the closest
 * flow that is conserved at every node.
 */
#ifndef __SPROFGEN_INFERENCE_LEAST_SQUARES_H
#define __SPROFGEN_INFERENCE_LEAST_SQUARES_H

#include "util/sprofgen/base/mem.h"

struct sp_arc {
	u32 from, to;  /* nodes; 0 is the source and the sink */
	/* Before sp_flow_network__solve(), the estimate of this arc alone; then the posterior. */
	double mean, variance;
};

/* An eliminated node, and its number of neighbors at that time. */
struct sp_pivot {
	u32 node, degree;
};

struct sp_neighbor {
	u32 node, link;
};

/* The user fills @arcs; the other members are the elimination plan. All zeroes is empty. */
struct sp_flow_network {
	DECLARE_VEC(struct sp_arc) arcs;

	u32 nr_nodes, nr_links;
	u32 *arc_links;	/* by arc */
	DECLARE_VEC(struct sp_pivot) pivots;
	DECLARE_VEC(struct sp_neighbor) neighbors; /* of each pivot */
	DECLARE_VEC(u32) fill_links;   /* by pair of those neighbors */
};

/* Computes the elimination order. Call once, after the ends of all arcs are set. */
void sp_flow_network__plan_elimination(struct sp_flow_network *network, u32 nr_nodes);
/* Updates all arcs, in linear time. Variances must be positive; a mean can become negative. */
void sp_flow_network__solve(struct sp_flow_network *network);
void sp_flow_network__exit(struct sp_flow_network *network);

#endif /* __SPROFGEN_INFERENCE_LEAST_SQUARES_H */
