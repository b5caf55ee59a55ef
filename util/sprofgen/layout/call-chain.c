// SPDX-License-Identifier: GPL-2.0
/*
 * Each function starts as a cluster. In order of decreasing call count, a function's cluster is
 * appended to that of its most frequent caller. The clusters are then sorted by density, which is
 * the executed bytes per byte of code.
 */
#include "util/sprofgen/layout/call-chain.h"

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/base/sort.h"

/* In bytes: one huge page, beyond which proximity saves no TLB entry. */
#define MAX_CLUSTER_SIZE (2 << 20)
/* A function follows a caller only if that makes at least this fraction of its calls. */
#define MIN_CALLER_FRACTION 0.1
/* The factor by which a merge may lower the density of the caller's cluster. */
#define MAX_DENSITY_LOSS 8

/**
 * struct function - a function, and the cluster that starts with it if it is a leader
 * @leader: a function nearer to the start of its cluster, or itself if it is the first
 * @next: the next function of its cluster, or SP_NO_NODE
 * @tail: for a leader, the last function of the cluster
 * @top_call: the call from its most frequent caller, or NULL
 * @call_count: the calls from all other functions
 * @size: for a leader, the bytes in the cluster
 * @count: for a leader, the bytes that the cluster executes
 */
struct function {
	u32 leader, next, tail;
	const struct sp_layout_edge *top_call;
	u64 call_count;
	double size, count;
};

static u32 find_leader(struct function *functions, u32 id)
{
	while (functions[id].leader != id) {
		functions[id].leader = functions[functions[id].leader].leader;
		id = functions[id].leader;
	}
	return id;
}

static void append_to_caller(struct function *functions, u32 id)
{
	struct function *callee = &functions[id], *cluster;
	double size, count;

	if (!callee->top_call || callee->top_call->count < MIN_CALLER_FRACTION * callee->call_count)
		return;
	cluster = &functions[find_leader(functions, callee->top_call->from)];
	size = cluster->size + callee->size;
	count = cluster->count + callee->count;
	if (cluster == callee || size > MAX_CLUSTER_SIZE ||
	    count / size * MAX_DENSITY_LOSS < cluster->count / cluster->size)
		return;
	functions[cluster->tail].next = id;
	callee->leader = cluster->leader;
	cluster->tail = callee->tail;
	cluster->size = size;
	cluster->count = count;
}

static int cmp_call_counts(const void *left, const void *right, void *arg)
{
	const struct function *functions = arg;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return sp_cmp(functions[b].call_count, functions[a].call_count) ?: sp_cmp(a, b);
}

static int cmp_densities(const void *left, const void *right, void *arg)
{
	const struct function *functions = arg;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return sp_cmp(functions[b].count / functions[b].size,
		      functions[a].count / functions[a].size) ?:
		       sp_cmp(a, b);
}

void sp_call_chain__order_functions(const struct sp_layout_graph *graph, u32 *order)
{
	struct function *functions = sp_new_array(functions, graph->nodes.nr);
	DECLARE_VEC(u32) leaders = {};

	for (u32 id = 0; id < graph->nodes.nr; id++) {
		order[id] = id;
		functions[id] = (struct function){
			.leader = id,
			.next = SP_NO_NODE,
			.tail = id,
			.size = graph->nodes.v[id].size,
			.count = graph->nodes.v[id].count,
		};
	}
	sp_vec__for_each(call, &graph->edges) {
		struct function *callee = &functions[call->to];

		if (call->from == call->to)
			continue;
		sp_sat_add_to(&callee->call_count, call->count);
		if (!callee->top_call || call->count > callee->top_call->count)
			callee->top_call = call;
	}

	/* A function is a leader until its own turn, as only that appends it to another cluster. */
	sp_sort(order, graph->nodes.nr, sizeof(*order), cmp_call_counts, functions);
	for (u32 i = 0; i < graph->nodes.nr; i++)
		append_to_caller(functions, order[i]);

	for (u32 id = 0; id < graph->nodes.nr; id++) {
		if (functions[id].leader == id)
			sp_vec__push(&leaders, id);
	}
	sp_vec__sort(&leaders, cmp_densities, functions);
	sp_vec__for_each(leader, &leaders) {
		for (u32 id = *leader; id != SP_NO_NODE; id = functions[id].next)
			*order++ = id;
	}
	sp_vec__free(&leaders);
	free(functions);
}
