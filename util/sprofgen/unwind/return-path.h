/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Infers the frames that returned between a sample and the later capture of its callchain. Neither
 * the branch stack nor the callchain has those frames. But only a few branches were taken in
 * between, so they are on the shortest path from the sampled function's return to the callchain.
 */
#ifndef __SPROFGEN_UNWIND_RETURN_PATH_H
#define __SPROFGEN_UNWIND_RETURN_PATH_H

#include "util/sprofgen/binary/call-graph.h"

#define SP_MAX_RETURNED_CALLS 4

/**
 * struct sp_return_path - the calls that return on the way from a function to a pc
 * @cost: the estimated number of taken branches on the way
 * @nr_calls: length of @calls; 0 if there is no short path
 * @is_ambiguous: another path has the same cost, or the path can lack frames
 * @calls: their pcs, innermost first
 */
struct sp_return_path {
	u32 cost;
	u32 nr_calls;
	bool is_ambiguous;
	u32 calls[SP_MAX_RETURNED_CALLS];
};

/**
 * struct sp_return_paths - a cache of searches in one binary; all zeros is empty
 * @paths: the results
 * @path_ids: 1 + an index in @paths, by the pair of a function's start and a pc
 * @exit_costs: for each branch of some functions, the cost from after it to a return
 * @exit_cost_ids: 1 + the index in @exit_costs of a function's first branch, by its start
 */
struct sp_return_paths {
	DECLARE_VEC(struct sp_return_path) paths;
	struct sp_map path_ids;
	DECLARE_VEC(u8) exit_costs;
	struct sp_map exit_cost_ids;
};

/* Return the shortest path from a return of @function to @pc, which is in one of its callers. */
struct sp_return_path sp_return_paths__find(struct sp_return_paths *cache,
					    struct sp_call_graph *graph,
					    struct sp_call_graph_node *function, u32 pc);
void sp_return_paths__exit(struct sp_return_paths *cache);

#endif /* __SPROFGEN_UNWIND_RETURN_PATH_H */
