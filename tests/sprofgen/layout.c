// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/layout. */
#include <math.h>

#include "suite.h"
#include "util/sprofgen/layout/call-chain.h"
#include "util/sprofgen/layout/ext-tsp.h"

#define MAX_SMALL_NODES 7
#define NR_SMALL_GRAPHS 400
#define NR_LARGE_NODES 10000

static void add_edge(struct sp_layout_graph *graph, u32 from, u32 to, u64 count)
{
	sp_vec__push(&graph->edges, { .from = from, .to = to, .count = count });
	graph->nodes.v[to].count += count;
}

static bool is_permutation(const u32 *order, u32 nr)
{
	bool *is_listed = sp_new_array(is_listed, nr);
	u32 nr_valid = 0;

	for (; nr_valid < nr && order[nr_valid] < nr && !is_listed[order[nr_valid]]; nr_valid++)
		is_listed[order[nr_valid]] = true;
	free(is_listed);
	return nr_valid == nr;
}

/* The sizes, counts and scores are those that llvm-propeller reports for its sample program. */
DEFINE_CASE(ext_tsp_reference)
{
	static const u32 sizes[] = { 41, 14, 17, 43, 42 }; /* of the blocks 0, 5, 1, 2 and 3 */
	static const u32 original[] = { 0, 1, 2, 3, 4 }, expected[] = { 0, 3, 4, 1, 2 };
	struct sp_layout_graph graph = {};
	u32 order[ARRAY_SIZE(sizes)];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		sp_vec__push(&graph.nodes, { .size = sizes[i] });
	add_edge(&graph, 1, 2, 355265);
	add_edge(&graph, 2, 3, 121190);
	add_edge(&graph, 2, 4, 229642);
	add_edge(&graph, 3, 4, 121190);
	add_edge(&graph, 4, 1, 358487);
	sp_ext_tsp__order_blocks(&graph, order);
	CHECK(fabs(sp_ext_tsp__compute_score(&graph, original) - 6493782.165372) < 1e-5);
	CHECK(fabs(sp_ext_tsp__compute_score(&graph, expected) - 8654925.667647) < 1e-5);
	/* Block 2 scores the same at either end of the loop, so the order is not unique. */
	CHECK(!order[0] && is_permutation(order, ARRAY_SIZE(order)));
	CHECK(fabs(sp_ext_tsp__compute_score(&graph, order) - 8654925.667647) < 1e-5);
	sp_layout_graph__exit(&graph);
	return TEST_OK;
}

static void swap_nodes(u32 *order, u32 a, u32 b)
{
	u32 node = order[a];

	order[a] = order[b];
	order[b] = node;
}

/* Returns the highest score of all orders that start with the first @nr_fixed nodes of @order. */
static double search_all_orders(const struct sp_layout_graph *graph, u32 *order, u32 nr_fixed)
{
	double best = 0;

	if (nr_fixed == graph->nodes.nr)
		return sp_ext_tsp__compute_score(graph, order);
	for (u32 i = nr_fixed; i < graph->nodes.nr; i++) {
		swap_nodes(order, nr_fixed, i);
		best = fmax(best, search_all_orders(graph, order, nr_fixed + 1));
		swap_nodes(order, nr_fixed, i);
	}
	return best;
}

/* Each block has one or two successors, with counts that span several orders of magnitude. */
static void generate_graph(struct sp_layout_graph *graph, u32 nr_nodes)
{
	for (u32 i = 0; i < nr_nodes; i++)
		sp_vec__push(&graph->nodes, { .size = 1 + get_random_below(80) });
	for (u32 from = 0; from < nr_nodes; from++) {
		u32 to = get_random_below(nr_nodes);

		for (u32 nr = 1 + get_random_below(2); nr; nr--) {
			add_edge(graph, from, to, 1 + get_random_below(10 << get_random_below(8)));
			to = (to + 1 + get_random_below(nr_nodes - 1)) % nr_nodes;
		}
	}
}

DEFINE_CASE(ext_tsp_exhaustive)
{
	double ratio_sum = 0, min_ratio = 1;
	u32 nr_optimal = 0;

	for (int i = 0; i < NR_SMALL_GRAPHS; i++) {
		u32 nr_nodes = 3 + i % (MAX_SMALL_NODES - 2), order[MAX_SMALL_NODES];
		struct sp_layout_graph graph = {};
		double ratio;

		generate_graph(&graph, nr_nodes);
		sp_ext_tsp__order_blocks(&graph, order);
		CHECK(!order[0] && is_permutation(order, nr_nodes));
		ratio = sp_ext_tsp__compute_score(&graph, order);
		ratio /= search_all_orders(&graph, order, 1);
		ratio_sum += ratio;
		min_ratio = fmin(min_ratio, ratio);
		if (ratio > 1 - 1e-9)
			nr_optimal++;
		sp_layout_graph__exit(&graph);
	}
	pr_debug("score / optimum: mean %f, minimum %f; %u of %u orders are optimal\n",
		 ratio_sum / NR_SMALL_GRAPHS, min_ratio, nr_optimal, NR_SMALL_GRAPHS);
	CHECK(ratio_sum / NR_SMALL_GRAPHS > 0.99);
	CHECK(min_ratio > 0.75);
	return TEST_OK;
}

/* A hot path through shuffled blocks, with lighter edges everywhere and one large jump table. */
DEFINE_CASE(ext_tsp_large)
{
	u32 *path = sp_new_array(path, NR_LARGE_NODES),
	    *order = sp_new_array(order, NR_LARGE_NODES);
	struct sp_layout_graph graph = {};

	generate_graph(&graph, NR_LARGE_NODES);
	for (u32 i = 1; i < NR_LARGE_NODES; i++) {
		path[i] = i;
		swap_nodes(path, i, 1 + get_random_below(i));
		sp_vec__push(&graph.edges,
			     { .from = 0, .to = i, .count = 50, .is_indirect = true });
	}
	for (u32 i = 1; i < NR_LARGE_NODES; i++)
		add_edge(&graph, path[i - 1], path[i], 1000000 + get_random_below(1000));
	sp_ext_tsp__order_blocks(&graph, order);
	CHECK(!memcmp(order, path, NR_LARGE_NODES * sizeof(*order)));
	sp_layout_graph__exit(&graph);
	free(order);
	free(path);
	return TEST_OK;
}

DEFINE_CASE(call_chain)
{
	enum {
		LEAF,
		LARGE_COLD,
		PARSE,
		MAIN,
		UNRELATED,
		PRINT,
		NR_NODES
	};
	static const struct sp_layout_node nodes[NR_NODES] = {
		[LEAF] = { .size = 10, .count = 900 },
		[LARGE_COLD] = { .size = 100000, .count = 1 },
		[PARSE] = { .size = 100, .count = 5000 },
		[MAIN] = { .size = 100, .count = 2000 },
		[UNRELATED] = { .size = 10, .count = 10000 },
		[PRINT] = { .size = 100, .count = 1000 },
	};
	static const struct sp_layout_edge calls[] = {
		{ .from = MAIN, .to = PARSE, .count = 50 },
		{ .from = MAIN, .to = PRINT, .count = 10 },
		{ .from = PRINT, .to = LEAF, .count = 10 },
		{ .from = PARSE, .to = LEAF, .count = 80 },
		{ .from = PARSE, .to = PARSE, .count = 500 },
		{ .from = PARSE, .to = LARGE_COLD, .count = 1 },
		{ .from = PRINT, .to = MAIN, .count = 1 },
	};
	static const u32 expected[] = { UNRELATED, MAIN, PARSE, LEAF, PRINT, LARGE_COLD };
	struct sp_layout_graph graph = {};
	u32 order[NR_NODES];

	memcpy(sp_vec__extend(&graph.nodes, NR_NODES), nodes, sizeof(nodes));
	memcpy(sp_vec__extend(&graph.edges, ARRAY_SIZE(calls)), calls, sizeof(calls));
	sp_call_chain__order_functions(&graph, order);
	CHECK(!memcmp(order, expected, sizeof(expected)));
	sp_layout_graph__exit(&graph);
	return TEST_OK;
}
