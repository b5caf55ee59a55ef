// SPDX-License-Identifier: GPL-2.0
/*
 * Builds the graph of each sampled function. A block can have run if it is reachable and leads to a
 * return or a sample. That excludes padding, landing pads and failed assertions, and nothing else.
 */
#include "util/sprofgen/inference/model.h"

/* Indirect jumps with the same targets, at least this many, share one dispatch block. */
#define MIN_DISPATCH_TARGETS 8

enum direction {
	FORWARD,
	BACKWARD
};

struct node {
	u32 nr_in;
	u32 index;  /* after pruning */
	bool is_padding, is_sampled;
	bool reached[2];	 /* by direction */
};

struct directed_edge {
	u32 from, to;
};

struct builder {
	struct sp_flow *flow;
	struct sp_flow_function function;
	DECLARE_VEC(struct node) nodes; /* by block */
	DECLARE_VEC(struct directed_edge) directed_edges; /* sorted by source */
	DECLARE_VEC(u32) stack;
	struct sp_map dispatch_blocks;   /* by hash of the targets, the block */
};

struct insn_cost {
	double cost;  /* about 1 for the average instruction */
	double reliability;  /* from 0 to 1; low if the cost varies */
};

/*
 * A CPU takes an interrupt after its oldest instruction retires, so the time of that instruction is
 * attributed to the next one. The costs are approximate, as they must hold for any CPU.
 */
static const struct insn_cost cost_at_entry = { .cost = 1.2, .reliability = 0.35 };
static const struct insn_cost cost_after_branch = { .cost = 0.2, .reliability = 0.7 };
static const struct insn_cost cost_after_class[SP_CLASS__NR] = {
	[SP_CLASS_PADDING] = { .cost = 0.5, .reliability = 1 },
	[SP_CLASS_SIMPLE] = { .cost = 0.7, .reliability = 1 },
	[SP_CLASS_STORE] = { .cost = 0.8, .reliability = 1 },
	[SP_CLASS_STACK_LOAD] = { .cost = 0.7, .reliability = 0.5 },
	[SP_CLASS_LOAD] = { .cost = 2.2, .reliability = 0.25 },
	[SP_CLASS_NUMERIC] = { .cost = 1.3, .reliability = 0.5 },
	[SP_CLASS_SLOW] = { .cost = 10, .reliability = 0.15 },
};

/* The additional cost of a block's last instruction, which delays the instructions around it. */
static const double terminator_costs[SP_INSN_CALL_INDIRECT + 1] = {
	[SP_INSN_COND] = 0.1,	[SP_INSN_CALL] = 0.1,	     [SP_INSN_JUMP] = 0.5,
	[SP_INSN_RETURN] = 0.5, [SP_INSN_JUMP_INDIRECT] = 2, [SP_INSN_CALL_INDIRECT] = 2,
};

static void add_block(struct builder *builder, const struct sp_block *from)
{
	struct sp_flow *flow = builder->flow;
	struct sp_insn_cache *insn_cache = flow->program->insn_cache;
	struct sp_flow_block block = {
		.start = from->start,
		.last = from->last,
		.kind = from->kind,
		.first_insn = sp_vec__lower_bound(&flow->sampled_insns, pc, from->start),
		.cost = terminator_costs[from->kind],
	};
	struct insn_cost insn_cost = from->is_entry ? cost_at_entry : cost_after_branch;
	struct node node = { .is_padding = true };
	size_t insn = block.first_insn;

	for (u32 pc = from->start; pc < from->end;
	     pc = sp_insn_cache__get_next_pc(insn_cache, pc)) {
		enum sp_insn_class insn_class = sp_insn_cache__get_class(insn_cache, pc);

		for (; insn < flow->sampled_insns.nr && flow->sampled_insns.v[insn].pc <= pc;
		     insn++) {
			double samples = flow->sampled_insns.v[insn].weight / flow->period;

			block.samples += samples;
			block.evidence += samples * insn_cost.reliability;
			block.nr_sampled_insns++;
		}
		block.cost += insn_cost.cost * insn_cost.reliability;
		block.has_load |= insn_class == SP_CLASS_LOAD;
		node.is_padding &= insn_class == SP_CLASS_PADDING;
		insn_cost = cost_after_class[insn_class];
	}
	node.is_sampled = block.nr_sampled_insns;
	sp_vec__push(&builder->function.blocks, block);
	sp_vec__push(&builder->nodes, node);
}

static u32 add_dispatch_block(struct builder *builder)
{
	sp_vec__push(&builder->function.blocks, { .kind = SP_INSN_JUMP_INDIRECT, .cost = 0.1 });
	sp_vec__push(&builder->nodes, {});
	return builder->nodes.nr - 1;
}

static void add_edge(struct builder *builder, u32 from, u32 to, u32 target)
{
	sp_vec__push(&builder->function.edges, { .from = from, .to = to, .target = target });
	if (to != SP_NO_BLOCK)
		builder->nodes.v[to].nr_in++;
}

/*
 * Adds the edges of block @index. Without a dispatch block, computed gotos would make every handler
 * adjacent to every other.
 */
static void add_jumps(struct builder *builder, const struct sp_cfg *cfg, u32 index)
{
	const struct sp_block *block = &cfg->blocks.v[index];
	const struct sp_edge *edges = cfg->edges.v + block->first_edge;
	u32 from = index;

	if (block->nr_edges >= MIN_DISPATCH_TARGETS) {
		u64 hash = 0, *dispatch;

		for (u32 i = 0; i < block->nr_edges; i++)
			hash += sp_pack_u32_pair(sp_hash(edges[i].target), edges[i].target);
		dispatch = sp_map__findnew(&builder->dispatch_blocks, hash ?: 1);
		from = *dispatch ? SP_NO_BLOCK : add_dispatch_block(builder);
		*dispatch = *dispatch ?: from;
		add_edge(builder, index, *dispatch, SP_PC_NONE);
	}
	for (u32 i = 0; from != SP_NO_BLOCK && i < block->nr_edges; i++)
		add_edge(builder, from, edges[i].to, edges[i].target);
}

/* An indirect jump without a table is a tail call, or leads to blocks with no other predecessor. */
static void add_edges(struct builder *builder, const struct sp_cfg *cfg)
{
	u32 dispatch = SP_NO_BLOCK;

	sp_vec__for_each(edge, &cfg->edges) {
		if (edge->taken && edge->to != SP_NO_BLOCK)
			builder->nodes.v[edge->to].is_padding = false;
	}
	for (u32 i = 0; i < cfg->blocks.nr; i++) {
		const struct sp_block *block = &cfg->blocks.v[i];

		if (block->is_entry)
			add_edge(builder, SP_NO_BLOCK, i, block->start);
		/* Padding falls through to the block that it aligns, but is not its predecessor. */
		if (!builder->nodes.v[i].is_padding || builder->nodes.v[i].nr_in ||
		    block->is_entry || builder->nodes.v[i].is_sampled)
			add_jumps(builder, cfg, i);
		if (block->kind == SP_INSN_JUMP_INDIRECT && !block->nr_edges) {
			dispatch = dispatch == SP_NO_BLOCK ? add_dispatch_block(builder) : dispatch;
			add_edge(builder, i, dispatch, SP_PC_NONE);
		} else if (block->kind != SP_INSN_RETURN) {
			continue;
		}
		add_edge(builder, i, SP_NO_BLOCK, SP_PC_OUTSIDE);
	}
	for (u32 i = 0; dispatch != SP_NO_BLOCK && i < cfg->blocks.nr; i++) {
		if (!builder->nodes.v[i].nr_in && !builder->nodes.v[i].is_padding)
			add_edge(builder, dispatch, i, cfg->blocks.v[i].start);
	}
	sp_map__exit(&builder->dispatch_blocks);
}

static void index_edges(struct sp_flow_function *function)
{
	sp_vec__sort_by(&function->edges, from);
	sp_vec__for_each(block, &function->blocks)
		block->nr_edges = 0;
	for (u32 i = function->edges.nr; i--;) {
		if (function->edges.v[i].from == SP_NO_BLOCK)
			continue;
		function->blocks.v[function->edges.v[i].from].first_edge = i;
		function->blocks.v[function->edges.v[i].from].nr_edges++;
	}
}

static void sort_directed_edges(struct builder *builder, enum direction direction)
{
	builder->directed_edges.nr = 0;
	sp_vec__for_each(edge, &builder->function.edges) {
		if (direction == FORWARD)
			sp_vec__push(&builder->directed_edges,
				     { .from = edge->from, .to = edge->to });
		else
			sp_vec__push(&builder->directed_edges,
				     { .from = edge->to, .to = edge->from });
	}
	sp_vec__sort_by(&builder->directed_edges, from);
}

/* Marks the blocks that are reachable from @start, which is SP_NO_BLOCK for the outside. */
static void mark_reachable_from(struct builder *builder, enum direction direction, u32 start)
{
	if (start != SP_NO_BLOCK && builder->nodes.v[start].reached[direction])
		return;
	if (start != SP_NO_BLOCK)
		builder->nodes.v[start].reached[direction] = true;
	for (sp_vec__push(&builder->stack, start); builder->stack.nr;) {
		u32 current = builder->stack.v[--builder->stack.nr];

		for (size_t i = sp_vec__lower_bound(&builder->directed_edges, from, current);
		     i < builder->directed_edges.nr && builder->directed_edges.v[i].from == current;
		     i++) {
			u32 to = builder->directed_edges.v[i].to;

			if (to == SP_NO_BLOCK || builder->nodes.v[to].reached[direction])
				continue;
			builder->nodes.v[to].reached[direction] = true;
			sp_vec__push(&builder->stack, to);
		}
	}
}

/*
 * Marks the blocks that are reachable in @direction from the outside or from a sampled block.
 * Coroutines resume, and exceptions land, at blocks without a predecessor, so the forward pass adds
 * an entry edge to each block from which it has to restart.
 */
static void mark_reachable(struct builder *builder, enum direction direction)
{
	const struct sp_insn_cache *insn_cache = builder->flow->program->insn_cache;

	sort_directed_edges(builder, direction);
	mark_reachable_from(builder, direction, SP_NO_BLOCK);
	for (u32 i = 0; i < builder->nodes.nr; i++) {
		const struct node *node = &builder->nodes.v[i];
		u32 start = builder->function.blocks.v[i].start;
		bool is_entry = direction == FORWARD && !node->nr_in && start &&
				sp_insn_cache__starts_function(insn_cache, start);

		if (node->reached[direction] || !(node->is_sampled || is_entry))
			continue;
		if (direction == FORWARD)
			add_edge(builder, SP_NO_BLOCK, i, start);
		mark_reachable_from(builder, direction, i);
	}
}

/* Replaces @block with its index after pruning, and returns whether it is kept. */
static bool renumber_block(const struct builder *builder, u32 *block)
{
	if (*block == SP_NO_BLOCK)
		return true;
	*block = builder->nodes.v[*block].index;
	return *block != SP_NO_BLOCK;
}

static void prune_blocks(struct builder *builder)
{
	struct sp_flow_function *function = &builder->function;
	size_t nr_kept = 0;

	sp_vec__for_each(node, &builder->nodes) {
		node->index = node->reached[FORWARD] && node->reached[BACKWARD] ? nr_kept :
										  SP_NO_BLOCK;
		if (node->index != SP_NO_BLOCK)
			function->blocks.v[nr_kept++] = function->blocks.v[node - builder->nodes.v];
	}
	function->blocks.nr = nr_kept;
	nr_kept = 0;
	sp_vec__for_each(edge, &function->edges) {
		if (renumber_block(builder, &edge->from) && renumber_block(builder, &edge->to))
			function->edges.v[nr_kept++] = *edge;
	}
	function->edges.nr = nr_kept;
	index_edges(function);
	/* A sampled block that never returns still exits, through longjmp() or exit(). */
	for (u32 i = 0; i < function->blocks.nr; i++) {
		if (!function->blocks.v[i].nr_edges)
			add_edge(builder, i, SP_NO_BLOCK, SP_PC_OUTSIDE);
	}
	index_edges(function);
}

/*
 * Block i is an arc from node 2i + 1 to node 2i + 2. An edge that is a block's only outgoing or
 * only incoming edge needs no arc: its two ends become one node.
 */
static void build_network(struct sp_flow_function *function)
{
	struct sp_flow_network *network = &function->network;
	u32 *nr_in = sp_new_array(nr_in, function->blocks.nr), nr_nodes = 1;
	u32 *dense_ids = sp_new_array(dense_ids, 2 * function->blocks.nr + 1);

	for (u32 i = 0; i < function->blocks.nr; i++)
		sp_vec__push(&network->arcs, { .from = 2 * i + 1, .to = 2 * i + 2 });
	sp_vec__for_each(edge, &function->edges) {
		if (edge->to != SP_NO_BLOCK)
			nr_in[edge->to]++;
	}
	sp_vec__for_each(edge, &function->edges) {
		u32 from = edge->from == SP_NO_BLOCK ? 0 : 2 * edge->from + 2;
		u32 to = edge->to == SP_NO_BLOCK ? 0 : 2 * edge->to + 1;

		if (from && function->blocks.v[edge->from].nr_edges == 1) {
			edge->arc = edge->from;
			network->arcs.v[edge->arc].to = to;
		} else if (to && nr_in[edge->to] == 1) {
			edge->arc = edge->to;
			network->arcs.v[edge->arc].from = from;
		} else {
			edge->arc = network->arcs.nr;
			sp_vec__push(&network->arcs, { .from = from, .to = to });
		}
	}
	sp_vec__for_each(arc, &network->arcs) {
		if (arc->from)
			arc->from = dense_ids[arc->from] = dense_ids[arc->from] ?: nr_nodes++;
		if (arc->to)
			arc->to = dense_ids[arc->to] = dense_ids[arc->to] ?: nr_nodes++;
	}
	sp_flow_network__plan_elimination(network, nr_nodes);
	free(dense_ids);
	free(nr_in);
}

static void add_to_flow(struct sp_flow *flow, struct sp_flow_function *function)
{
	u32 entry = flow->entries.nr;

	sp_vec__for_each(edge, &function->edges) {
		if (edge->from == SP_NO_BLOCK)
			sp_vec__push(&flow->entries, {
				.pc = edge->target,
				.function = flow->functions.nr,
				.arc = edge->arc,
				.block = edge->to,
			});
	}
	sp_vec__for_each(block, &function->blocks) {
		while (entry + 1 < flow->entries.nr &&
		       flow->entries.v[entry + 1].pc > flow->entries.v[entry].pc &&
		       flow->entries.v[entry + 1].pc <= block->start)
			entry++;
		block->entry = entry;
		function->samples += block->samples;
		for (u32 i = block->first_insn; i < block->first_insn + block->nr_sampled_insns;
		     i++) {
			flow->sampled_insns.v[i].function = flow->functions.nr;
			flow->sampled_insns.v[i].entry = entry;
			flow->sampled_insns.v[i].block = block - function->blocks.v;
		}
	}
	function->counts = sp_new_array(function->counts, function->network.arcs.nr);
	function->call_priors = sp_new_array(function->call_priors, function->network.arcs.nr);
	sp_vec__push(&flow->functions, *function);
}

static int add_function(void *arg, const struct sp_cfg *cfg)
{
	struct builder *builder = arg;
	bool is_sampled = false;

	builder->nodes.nr = 0;
	builder->function.blocks.nr = 0;
	sp_vec__for_each(block, &cfg->blocks) {
		add_block(builder, block);
		is_sampled |= builder->nodes.v[builder->nodes.nr - 1].is_sampled;
	}
	if (!is_sampled)
		return 0;
	add_edges(builder, cfg);
	mark_reachable(builder, FORWARD);
	mark_reachable(builder, BACKWARD);
	prune_blocks(builder);
	build_network(&builder->function);
	add_to_flow(builder->flow, &builder->function);
	memset(&builder->function, 0, sizeof(builder->function));
	return 0;
}

void sp_flow__build_graphs(struct sp_flow *flow)
{
	struct builder builder = { .flow = flow };
	struct sp_jumps no_jumps = {};

	sp_cfg__visit_all(flow->program, &no_jumps, add_function, &builder);
	sp_vec__free(&builder.function.blocks);
	sp_vec__free(&builder.nodes);
	sp_vec__free(&builder.directed_edges);
	sp_vec__free(&builder.stack);
}
