/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Orders functions top-down, as LLVM's ProfiledCallGraph does for the pre-inliner and the sample
 * loader. Within a cycle, the hottest calls point forward.
 */
#ifndef __SPROFGEN_PREINLINE_CALLGRAPH_H
#define __SPROFGEN_PREINLINE_CALLGRAPH_H

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/base/string-pool.h"

struct sp_callgraph {
	struct sp_map weights;  /* by (caller, callee); caller 0 calls every function */
	struct sp_deferred_adder adder;
	DECLARE_VEC(u32) order;
};

static inline void sp_callgraph__add(struct sp_callgraph *graph, u32 caller, u32 callee, u64 weight)
{
	sp_deferred_adder__add(&graph->adder, &graph->weights, sp_pack_u32_pair(caller, callee),
			       weight);
}

/* Sets @graph->order. Ignores calls of weight @cold_threshold or less, unless that is 0. */
void sp_callgraph__sort(struct sp_callgraph *graph, const struct sp_string_pool *names,
			u64 cold_threshold);
void sp_callgraph__exit(struct sp_callgraph *graph);

#endif /* __SPROFGEN_PREINLINE_CALLGRAPH_H */
