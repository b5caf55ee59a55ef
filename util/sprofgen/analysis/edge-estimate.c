// SPDX-License-Identifier: GPL-2.0
/*
 * Estimates edge counts from block counts, as a compiler does with a profile: the last unknown edge
 * on either side of a block gets the block's count less that of the other edges.
 */
#include "util/sprofgen/analysis/cfg-counts.h"

/* One side of a block: 2 * its index, plus 1 for the edges that leave it. */
struct side {
	u32 nr_unknown, unknown_xor; /* the xor of the ids of the unknown edges */
	u64 known_sum, neighbor_sum;
	bool is_open;   /* not all of its edges are in the graph */
};

struct solver {
	struct sp_cfg_counts *cfg_counts;
	struct side *sides;
	bool *resolved;	/* by edge */
	DECLARE_VEC(u32) ready;
};

static u64 get_remaining_count(const struct solver *solver, u32 side)
{
	u64 count = solver->cfg_counts->blocks.v[side / 2].count;

	return count - min(count, solver->sides[side].known_sum);
}

static void push_if_ready(struct solver *solver, u32 side)
{
	if (solver->sides[side].nr_unknown == 1 && !solver->sides[side].is_open)
		sp_vec__push(&solver->ready, side);
}

static void update_side(struct solver *solver, u32 side, u32 id, u64 count)
{
	solver->sides[side].nr_unknown--;
	solver->sides[side].unknown_xor ^= id;
	sp_sat_add_to(&solver->sides[side].known_sum, count);
	push_if_ready(solver, side);
}

static void resolve_edge(struct solver *solver, u32 id, u64 count)
{
	const struct sp_edge *edge = &solver->cfg_counts->cfg->edges.v[id];

	solver->cfg_counts->edges.v[id] = count;
	solver->resolved[id] = true;
	update_side(solver, 2 * edge->from + 1, id, count);
	if (edge->to != SP_NO_BLOCK)
		update_side(solver, 2 * edge->to, id, count);
}

static void resolve_ready_sides(struct solver *solver)
{
	while (solver->ready.nr) {
		u32 side = solver->ready.v[--solver->ready.nr];

		if (solver->sides[side].nr_unknown)
			resolve_edge(solver, solver->sides[side].unknown_xor,
				     get_remaining_count(solver, side));
	}
}

static void add_edge(struct side *side, u32 id, u64 neighbor_count)
{
	side->nr_unknown++;
	side->unknown_xor ^= id;
	sp_sat_add_to(&side->neighbor_sum, neighbor_count);
}

static void init_sides(struct solver *solver)
{
	const struct sp_cfg *cfg = solver->cfg_counts->cfg;
	struct sp_block_counts *blocks = solver->cfg_counts->blocks.v;

	for (u32 id = 0; id < cfg->edges.nr; id++) {
		u32 from = cfg->edges.v[id].from, to = cfg->edges.v[id].to;

		add_edge(&solver->sides[2 * from + 1], id,
			 blocks[to == SP_NO_BLOCK ? from : to].count);
		if (to != SP_NO_BLOCK)
			add_edge(&solver->sides[2 * to], id, blocks[from].count);
	}
	for (u32 id = 0; id < cfg->blocks.nr; id++) {
		struct side *in = &solver->sides[2 * id], *out = in + 1;
		u64 count = blocks[id].count;

		in->is_open = cfg->blocks.v[id].is_entry || !in->nr_unknown;
		out->is_open = !out->nr_unknown;
		blocks[id] = (struct sp_block_counts){
			.count = count,
			.in = in->is_open ? count : min(count, in->neighbor_sum),
			.out = out->is_open ? count : min(count, out->neighbor_sum),
			.entered = count,
		};
	}
}

void sp_cfg_counts__estimate_edges(struct sp_cfg_counts *cfg_counts)
{
	const struct sp_cfg *cfg = cfg_counts->cfg;
	const struct sp_block_counts *blocks = cfg_counts->blocks.v;
	struct solver solver = { .cfg_counts = cfg_counts };

	solver.sides = sp_new_array(solver.sides, 2 * cfg->blocks.nr);
	solver.resolved = sp_new_array(solver.resolved, cfg->edges.nr);
	init_sides(&solver);
	for (u32 id = 0; id < cfg->edges.nr; id++) {
		const struct sp_edge *edge = &cfg->edges.v[id];

		if (!blocks[edge->from].count ||
		    (edge->to != SP_NO_BLOCK && !blocks[edge->to].count))
			resolve_edge(&solver, id, 0);
	}
	for (u32 side = 0; side < 2 * cfg->blocks.nr; side++)
		push_if_ready(&solver, side);
	resolve_ready_sides(&solver);

	/* Where the counts do not determine an edge, it gets an equal share. */
	for (u32 id = 0; id < cfg->edges.nr; id++) {
		u32 from = 2 * cfg->edges.v[id].from + 1, to = cfg->edges.v[id].to;

		if (solver.resolved[id])
			continue;
		resolve_edge(&solver, id,
			     min(get_remaining_count(&solver, from) / solver.sides[from].nr_unknown,
				 to == SP_NO_BLOCK ? UINT64_MAX :
						     get_remaining_count(&solver, 2 * to)));
		resolve_ready_sides(&solver);
	}
	sp_vec__free(&solver.ready);
	free(solver.resolved);
	free(solver.sides);
}
