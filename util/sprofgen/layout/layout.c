// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/layout/layout.h"

#include "util/sprofgen/base/worker-pool.h"
#include "util/sprofgen/layout/call-chain.h"
#include "util/sprofgen/layout/ext-tsp.h"

#define FUNCTIONS_PER_TASK 16

/**
 * struct hot_graph - the hot blocks of one function, in their original order
 * @graph: the nodes and edges
 * @blocks: by node, the index of the block in the address map
 * @nodes: by block of the function, its node
 * @cold_blocks: the indexes of the other blocks
 */
struct hot_graph {
	struct sp_layout_graph graph;
	DECLARE_VEC(u32) blocks;
	u32 *nodes;
	DECLARE_VEC(u32) cold_blocks;
};

/*
 * The hot blocks are the observed ones and the entry. All landing pads of a function must be in one
 * section, so they are all hot if one is. There are none if no block was observed.
 */
static void add_hot_blocks(struct sp_layout *layout, u32 index, struct hot_graph *hot)
{
	const struct sp_bb_function *function = &layout->map.functions.v[index];
	const struct sp_bb *blocks = layout->map.blocks.v;
	struct sp_function_layout *result = &layout->functions[index];
	u32 first = function->first_block, end = first + function->nr_blocks;
	bool is_observed = false, has_hot_pad = false;
	const u64 *counts = layout->counts.blocks;

	for (u32 i = first; i < end; i++) {
		is_observed |= counts[i] != 0;
		has_hot_pad |= counts[i] && (blocks[i].flags & SP_BB_LANDING_PAD);
	}
	for (u32 i = first; is_observed && i < end; i++) {
		u32 size = max(blocks[i].end - blocks[i].start, 1U);

		if (layout->counts.first_clones[i] != i)
			continue;
		if (!counts[i] && i != first &&
		    !(has_hot_pad && (blocks[i].flags & SP_BB_LANDING_PAD))) {
			sp_vec__push(&hot->cold_blocks, i);
			continue;
		}
		hot->nodes[i - first] = hot->blocks.nr;
		sp_vec__push(&hot->blocks, i);
		sp_vec__push(&hot->graph.nodes, { .size = size, .count = counts[i] });
		result->hot_size += size;
		sp_sat_add_to(&result->executed_bytes, sp_sat_mul(size, counts[i]));
	}
	result->nr_hot_blocks = hot->blocks.nr;
}

static void add_hot_edges(struct sp_layout *layout, u32 index, struct hot_graph *hot)
{
	const struct sp_bb_function *function = &layout->map.functions.v[index];
	const struct sp_entries *edges = &layout->counts.edges;
	u32 first = function->first_block;
	u64 first_key = sp_pack_u32_pair(first, 0);
	u64 end_key = sp_pack_u32_pair(first + function->nr_blocks, 0);

	for (size_t i = sp_vec__lower_bound(edges, key, first_key);
	     i < edges->nr && edges->v[i].key < end_key; i++) {
		u32 from = sp_u32_pair__first(edges->v[i].key);
		u32 to = sp_u32_pair__second(edges->v[i].key);
		u32 flags = layout->map.blocks.v[from].flags;

		sp_vec__push(&hot->graph.edges, {
			.from = hot->nodes[from - first],
			.to = hot->nodes[to - first],
			.count = edges->v[i].value,
			.is_indirect = flags & SP_BB_INDIRECT_BRANCH,
		});
		if (to != from + 1 || !(flags & SP_BB_FALLS_THROUGH))
			sp_sat_add_to(&layout->functions[index].jump_weight_before,
				      edges->v[i].value);
	}
}

static u64 sum_taken_edges(const struct sp_layout_graph *graph, const u32 *order)
{
	u32 *positions = sp_new_array(positions, graph->nodes.nr);
	u64 sum = 0;

	for (u32 i = 0; i < graph->nodes.nr; i++)
		positions[order[i]] = i;
	sp_vec__for_each(edge, &graph->edges) {
		if (edge->is_indirect || positions[edge->to] != positions[edge->from] + 1)
			sp_sat_add_to(&sum, edge->count);
	}
	free(positions);
	return sum;
}

static void place_cold_blocks(struct sp_layout *layout, u32 index, const struct hot_graph *hot)
{
	u32 *order = layout->block_order + layout->map.functions.v[index].first_block;
	struct sp_function_layout *result = &layout->functions[index];

	if (!layout->keep_cold_blocks) {
		result->has_cold_part = hot->cold_blocks.nr;
		return;
	}
	sp_vec__for_each(block, &hot->cold_blocks) {
		order[result->nr_hot_blocks++] = *block;
		result->hot_size +=
			layout->map.blocks.v[*block].end - layout->map.blocks.v[*block].start;
	}
}

static void order_blocks(struct sp_layout *layout, u32 index)
{
	const struct sp_bb_function *function = &layout->map.functions.v[index];
	struct hot_graph hot = { .nodes = sp_new_array(hot.nodes, function->nr_blocks) };
	u32 *order = layout->block_order + function->first_block;

	add_hot_blocks(layout, index, &hot);
	if (hot.blocks.nr) {
		add_hot_edges(layout, index, &hot);
		sp_ext_tsp__order_blocks(&hot.graph, order);
		layout->functions[index].jump_weight_after = sum_taken_edges(&hot.graph, order);
	}
	for (u32 i = 0; i < hot.blocks.nr; i++)
		order[i] = hot.blocks.v[order[i]];
	place_cold_blocks(layout, index, &hot);
	sp_layout_graph__exit(&hot.graph);
	sp_vec__free(&hot.cold_blocks);
	sp_vec__free(&hot.blocks);
	free(hot.nodes);
}

static void run_order_task(void *arg, size_t task, unsigned int worker __maybe_unused)
{
	struct sp_layout *layout = arg;
	size_t first = task * FUNCTIONS_PER_TASK;

	for (size_t i = first; i < min(first + FUNCTIONS_PER_TASK, layout->map.functions.nr); i++)
		order_blocks(layout, i);
}

static void order_functions(struct sp_layout *layout)
{
	size_t nr_functions = layout->map.functions.nr;
	u32 *order = sp_new_array(order, nr_functions);
	struct sp_layout_graph graph = {};

	for (size_t i = 0; i < nr_functions; i++)
		sp_vec__push(&graph.nodes, {
			.size = max(layout->functions[i].hot_size, 1U),
			.count = layout->functions[i].executed_bytes,
		});
	sp_vec__for_each(call, &layout->counts.calls)
		sp_vec__push(&graph.edges, {
			.from = sp_u32_pair__first(call->key),
			.to = sp_u32_pair__second(call->key),
			.count = call->value,
		});
	sp_call_chain__order_functions(&graph, order);
	for (size_t i = 0; i < nr_functions; i++) {
		if (layout->functions[order[i]].nr_hot_blocks)
			sp_vec__push(&layout->function_order, order[i]);
	}
	sp_layout_graph__exit(&graph);
	free(order);
}

void sp_layout__compute(struct sp_layout *layout, const struct sp_counts *counts,
			const struct sp_program *program, unsigned int jobs)
{
	size_t nr_functions = layout->map.functions.nr;

	sp_bb_counts__init(&layout->counts, &layout->map, counts, program);
	layout->functions = sp_new_array(layout->functions, nr_functions);
	layout->block_order = sp_new_array(layout->block_order, layout->map.blocks.nr);
	sp_worker_pool__run(jobs, DIV_ROUND_UP(nr_functions, FUNCTIONS_PER_TASK), run_order_task,
			    layout);
	order_functions(layout);
}

void sp_layout__exit(struct sp_layout *layout)
{
	sp_bb_addr_map__exit(&layout->map);
	sp_bb_counts__exit(&layout->counts);
	free(layout->functions);
	free(layout->block_order);
	sp_vec__free(&layout->function_order);
	sp_vec__free(&layout->names);
	sp_string_pool__exit(&layout->strings);
}
