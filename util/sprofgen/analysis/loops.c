// SPDX-License-Identifier: GPL-2.0
/*
 * A loop is the set of blocks that reach a back edge, which is an edge whose target dominates its
 * source. The direction of a jump is irrelevant, as compilers order blocks freely.
 */
#include "util/sprofgen/analysis/loops.h"

/* The size of a call in instructions, for comparing the parts of a loop. */
#define CALL_SIZE 8

#define for_each_incoming(pos, loops, block)                           \
	for (const u32 *pos = (loops)->incoming.v + (block)->first_in; \
	     pos < (loops)->incoming.v + (block)->first_in + (block)->nr_in; pos++)

/* Returns false if an earlier root reached block @id: a landing pad must not break up its loops. */
static bool mark_reached(struct sp_loops *loops, u32 id)
{
	if (!loops->blocks.v[id].root) {
		sp_vec__push(&loops->worklist, id);
		loops->blocks.v[id].root = loops->roots.nr;
	}
	return loops->blocks.v[id].root == loops->roots.nr;
}

/*
 * The code after a call of abort() is unrelated to it. So the edge past a call that was never
 * observed is live only if its target has no other predecessor.
 */
static void mark_live_edges(struct sp_loops *loops, u32 root)
{
	const struct sp_cfg_counts *cfg_counts = loops->cfg_counts;
	const struct sp_cfg *cfg = cfg_counts->cfg;

	sp_vec__push(&loops->roots, root);
	mark_reached(loops, root);
	while (loops->worklist.nr || loops->uncertain.nr) {
		const struct sp_block *block;

		if (!loops->worklist.nr) {
			u32 id = loops->uncertain.v[--loops->uncertain.nr];

			loops->live.v[id] = !loops->blocks.v[cfg->edges.v[id].to].root;
			mark_reached(loops, cfg->edges.v[id].to);
			continue;
		}
		block = &cfg->blocks.v[loops->worklist.v[--loops->worklist.nr]];
		sp_block__for_each_edge(id, block) {
			u32 to = cfg->edges.v[id].to;

			if (to == SP_NO_BLOCK)
				continue;
			if (sp_insn_kind__is_call(block->kind) && !cfg_counts->edges.v[id] &&
			    !cfg_counts->blocks.v[to].returned_to)
				sp_vec__push(&loops->uncertain, id);
			else
				loops->live.v[id] = mark_reached(loops, to);
		}
	}
}

static void index_incoming_edges(struct sp_loops *loops)
{
	const struct sp_cfg *cfg = loops->cfg_counts->cfg;
	u32 nr = 0;

	for (u32 id = 0; id < cfg->edges.nr; id++) {
		if (loops->live.v[id])
			loops->blocks.v[cfg->edges.v[id].to].first_in++;
	}
	sp_vec__for_each(block, &loops->blocks) {
		nr += block->first_in;
		block->first_in = nr;
	}
	sp_vec__extend(&loops->incoming, nr);
	for (u32 id = 0; id < cfg->edges.nr; id++) {
		if (loops->live.v[id]) {
			struct sp_loop_block *to = &loops->blocks.v[cfg->edges.v[id].to];

			loops->incoming.v[--to->first_in] = id;
			to->nr_in++;
		}
	}
}

static void push_unvisited(struct sp_loops *loops, u32 id)
{
	if (!loops->blocks.v[id].rank)
		sp_vec__push(&loops->worklist, id);
	loops->blocks.v[id].rank = 1;
}

/* Ranks the blocks in reverse postorder. */
static void rank_blocks(struct sp_loops *loops)
{
	const struct sp_cfg *cfg = loops->cfg_counts->cfg;
	u32 *order;

	sp_vec__for_each(root, &loops->roots) {
		for (push_unvisited(loops, *root); loops->worklist.nr;) {
			u32 id = loops->worklist.v[loops->worklist.nr - 1];
			const struct sp_block *block = &cfg->blocks.v[id];
			u32 edge = block->first_edge + loops->blocks.v[id].next_edge++;

			if (edge == block->first_edge + block->nr_edges)
				sp_vec__push(&loops->order,
					     loops->worklist.v[--loops->worklist.nr]);
			else if (loops->live.v[edge])
				push_unvisited(loops, cfg->edges.v[edge].to);
		}
	}
	order = loops->order.v;
	for (u32 i = 0, j = loops->order.nr; i < j--; i++) {
		u32 first = order[i];

		order[i] = order[j];
		order[j] = first;
		loops->blocks.v[order[i]].rank = i + 1;
		loops->blocks.v[order[j]].rank = j + 1;
	}
}

static struct sp_loop_block *get_block_by_rank(const struct sp_loops *loops, u32 rank)
{
	return &loops->blocks.v[loops->order.v[rank - 1]];
}

static u32 find_common_dominator(const struct sp_loops *loops, u32 a, u32 b)
{
	while (a != b) {
		if (a > b)
			a = get_block_by_rank(loops, a)->dominator;
		else
			b = get_block_by_rank(loops, b)->dominator;
	}
	return a;
}

static u32 get_source_rank(const struct sp_loops *loops, u32 edge)
{
	return loops->blocks.v[loops->cfg_counts->cfg->edges.v[edge].from].rank;
}

/* One pass over the forward edges is exact unless a cycle has several entries. */
static void find_dominators(struct sp_loops *loops)
{
	sp_vec__for_each(id, &loops->order) {
		struct sp_loop_block *block = &loops->blocks.v[*id];
		bool first = true;

		for_each_incoming(edge, loops, block) {
			u32 rank = get_source_rank(loops, *edge);

			if (rank >= block->rank)
				continue;
			block->dominator =
				first ? rank : find_common_dominator(loops, block->dominator, rank);
			first = false;
		}
	}
}

static void add_to_loop(struct sp_loops *loops, u32 header, u32 id)
{
	if (loops->blocks.v[id].header != header + 1)
		sp_vec__push(&loops->worklist, id);
	loops->blocks.v[id].header = header + 1;
}

/* Sets the worklist to the header, its latches and the other blocks. Returns the latch count. */
static u32 collect_loop_blocks(struct sp_loops *loops, u32 id, bool *is_own_latch)
{
	const struct sp_loop_block *header = &loops->blocks.v[id];
	const struct sp_edge *edges = loops->cfg_counts->cfg->edges.v;
	u32 nr_latches;

	loops->worklist.nr = 0;
	add_to_loop(loops, id, id);
	for_each_incoming(edge, loops, header) {
		u32 rank = get_source_rank(loops, *edge);

		while (rank > header->rank)
			rank = get_block_by_rank(loops, rank)->dominator;
		if (rank == header->rank)
			add_to_loop(loops, id, edges[*edge].from);
		*is_own_latch |= edges[*edge].from == id;
	}
	nr_latches = loops->worklist.nr - 1;
	for (u32 i = 1; i < loops->worklist.nr; i++) {
		const struct sp_loop_block *block = &loops->blocks.v[loops->worklist.v[i]];

		for_each_incoming(edge, loops, block) {
			if (get_source_rank(loops, *edge) > header->rank)
				add_to_loop(loops, id, edges[*edge].from);
		}
	}
	return nr_latches;
}

/* Returns how often block @id exited the loop, or -1 if it has no exit edge. */
static double count_loop_exits(const struct sp_loops *loops, u32 id)
{
	const struct sp_cfg *cfg = loops->cfg_counts->cfg;
	const struct sp_block *block = &cfg->blocks.v[id];
	u32 loop = loops->blocks.v[id].header;
	double count = -1;

	sp_block__for_each_edge(edge, block) {
		u32 to = cfg->edges.v[edge].to;

		if (block->nr_edges > 1 &&
		    (to == SP_NO_BLOCK || loops->blocks.v[to].header != loop))
			count = max(count, 0.0) + loops->cfg_counts->edges.v[edge];
	}
	return count;
}

/* Returns whether most of the loop's work follows its exit @test, which then runs once more. */
static bool is_top_tested(const struct sp_loops *loops, u32 test)
{
	double balance = 0;

	sp_vec__for_each(id, &loops->worklist) {
		const struct sp_block *block = &loops->cfg_counts->cfg->blocks.v[*id];
		double work =
			(double)loops->cfg_counts->blocks.v[*id].count *
			(block->nr_insns + (sp_insn_kind__is_call(block->kind) ? CALL_SIZE : 0));

		balance += loops->blocks.v[*id].rank > loops->blocks.v[test].rank ? work : -work;
	}
	return balance > 0;
}

/* Inner loops come last, so the latch of two loops gets the inner loop's trip count. */
static void mark_latch(struct sp_loops *loops, u32 id, double trip_count)
{
	loops->blocks.v[id].is_latch = true;
	loops->blocks.v[id].trip_count = trip_count;
}

static void compute_trip_count(struct sp_loops *loops, u32 id)
{
	const struct sp_cfg_counts *cfg_counts = loops->cfg_counts;
	const struct sp_loop_block *header = &loops->blocks.v[id];
	double back_edge_count = 0, nr_runs = 0, max_exits = -1, all_exits = 0, trips;
	bool is_own_latch = false, marked = false;
	u32 nr_latches = collect_loop_blocks(loops, id, &is_own_latch), test = id;

	if (!nr_latches && !is_own_latch)
		return;
	if (cfg_counts->cfg->blocks.v[id].is_entry)
		nr_runs = cfg_counts->blocks.v[id].entered;
	for_each_incoming(edge, loops, header) {
		if (loops->blocks.v[cfg_counts->cfg->edges.v[*edge].from].header == id + 1)
			back_edge_count += cfg_counts->edges.v[*edge];
		else
			nr_runs += cfg_counts->edges.v[*edge];
	}
	sp_vec__for_each(member, &loops->worklist) {
		double exits = count_loop_exits(loops, *member);

		all_exits += max(exits, 0.0);
		if (exits > max_exits) {
			max_exits = exits;
			test = *member;
		}
	}
	/* Compilers use the exits. A loop that ends by an exception has only its entries. */
	nr_runs = all_exits ?: nr_runs;
	trips = nr_runs ? 1 + back_edge_count / nr_runs : 0;

	for (u32 i = is_own_latch ? 0 : 1; i <= nr_latches; i++) {
		double exits = count_loop_exits(loops, loops->worklist.v[i]);

		if (exits >= 0)
			mark_latch(loops, loops->worklist.v[i], trips);
		marked |= exits >= 0;
	}
	if (!marked && max_exits >= 0)
		mark_latch(loops, test,
			   nr_runs && back_edge_count && is_top_tested(loops, test) ? trips - 1 :
										      trips);
}

void sp_loops__find(struct sp_loops *loops, const struct sp_cfg_counts *cfg_counts)
{
	const struct sp_cfg *cfg = cfg_counts->cfg;

	loops->cfg_counts = cfg_counts;
	loops->blocks.nr = 0;
	loops->live.nr = 0;
	loops->order.nr = 0;
	loops->incoming.nr = 0;
	loops->roots.nr = 0;
	loops->worklist.nr = 0;
	sp_vec__get_or_grow(&loops->blocks, cfg->blocks.nr - 1);
	sp_vec__get_or_grow(&loops->live, cfg->edges.nr);

	/* Entries first; then landing pads and other executed blocks without a predecessor. */
	for (u32 pass = 0; pass < 2; pass++) {
		for (u32 id = 0; id < cfg->blocks.nr; id++) {
			bool is_root = pass ? !id || cfg_counts->blocks.v[id].count :
					      cfg->blocks.v[id].is_entry;

			if (is_root && !loops->blocks.v[id].root)
				mark_live_edges(loops, id);
		}
	}
	index_incoming_edges(loops);
	rank_blocks(loops);
	find_dominators(loops);
	sp_vec__for_each(id, &loops->order)
		compute_trip_count(loops, *id);
}

void sp_loops__exit(struct sp_loops *loops)
{
	sp_vec__free(&loops->blocks);
	sp_vec__free(&loops->order);
	sp_vec__free(&loops->incoming);
	sp_vec__free(&loops->live);
	sp_vec__free(&loops->roots);
	sp_vec__free(&loops->worklist);
	sp_vec__free(&loops->uncertain);
}
