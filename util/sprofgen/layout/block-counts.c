// SPDX-License-Identifier: GPL-2.0
/*
 * A taken jump is an edge. A range adds a fall-through edge at each block boundary that it crosses,
 * and so does a return to the end of a block. A block's count is the largest of its inflow, its
 * outflow and the weight of any one range in it.
 */
#include "util/sprofgen/layout/block-counts.h"

#include "util/sprofgen/analysis/cfg-counts.h"

/* Map keys must not be 0, and no index has this bit. */
#define KEY_PRESENT (1ULL << 63)

/**
 * struct block_state - what is accumulated for a block
 * @inflow: weight of its incoming edges, and of the calls that enter it
 * @outflow: weight of its outgoing edges
 * @fall_through_delta: weight of the fall-through to the next block, less that from the previous
 */
struct block_state {
	u64 inflow, outflow;
	__int128 fall_through_delta;
};

struct counter {
	struct sp_bb_counts *bb_counts;
	const struct sp_bb_addr_map *map;
	struct block_state *blocks;
	u32 *first_clones; /* sp_bb_counts.first_clones */
	struct sp_map edges, calls;
};

static void find_clones(struct counter *counter)
{
	const struct sp_bb_addr_map *map = counter->map;
	DECLARE_VEC(struct sp_entry) by_id = {};

	sp_vec__for_each(function, &map->functions) {
		u32 first = 0;

		by_id.nr = 0;
		for (u32 i = function->first_block; i < function->first_block + function->nr_blocks;
		     i++)
			sp_vec__push(&by_id, { .key = map->blocks.v[i].id, .value = i });
		sp_vec__sort_by(&by_id, key);
		for (u32 i = 0; i < by_id.nr; i++) {
			if (by_id.v[i].key != by_id.v[first].key)
				first = i;
			counter->first_clones[by_id.v[i].value] = by_id.v[first].value;
		}
	}
	sp_vec__free(&by_id);
}

static void add_edge(struct counter *counter, u32 from, u32 to, u64 weight)
{
	from = counter->first_clones[from];
	to = counter->first_clones[to];
	sp_sat_add_to(sp_map__findnew(&counter->edges, KEY_PRESENT | sp_pack_u32_pair(from, to)),
		      weight);
	sp_sat_add_to(&counter->blocks[from].outflow, weight);
	sp_sat_add_to(&counter->blocks[to].inflow, weight);
}

/* Adds @weight to each fall-through from block @first to block @last, which are in one range. */
static void add_fall_throughs(struct counter *counter, u32 first, u32 last, u64 weight)
{
	counter->blocks[first].fall_through_delta += weight;
	counter->blocks[last].fall_through_delta -= weight;
}

static void raise_block_count(struct counter *counter, u32 block, u64 weight)
{
	u64 *count = &counter->bb_counts->blocks[counter->first_clones[block]];

	*count = max(*count, weight);
}

/* Returns false if the instructions from pc @start to pc @last are not in one range of the map. */
static bool add_range(struct counter *counter, u32 start, u32 last, u64 weight)
{
	const struct sp_bb_range *range = sp_bb_addr_map__find_range(counter->map, start);
	u32 first_block, last_block;

	if (!range || last < start || last >= range->end)
		return false;
	first_block = sp_bb_addr_map__find_block(counter->map, range, start);
	last_block = sp_bb_addr_map__find_block(counter->map, range, last);
	add_fall_throughs(counter, first_block, last_block, weight);
	raise_block_count(counter, first_block, weight);
	return true;
}

/*
 * Returns the block at which a branch to @pc arrives, and counts the fall-through from there to the
 * block that contains @pc. The two differ if empty blocks precede that one. The earliest is assumed
 * to be the target, because it would add two jumps if it were wrongly moved to the cold part.
 */
static u32 enter_block(struct counter *counter, const struct sp_bb_range *range, u32 pc, u64 weight)
{
	const struct sp_bb *blocks = counter->map->blocks.v;
	u32 last = sp_bb_addr_map__find_block(counter->map, range, pc), first = last;

	while (first > range->first_block && blocks[first - 1].start == pc &&
	       (blocks[first - 1].flags & SP_BB_FALLS_THROUGH))
		first--;
	add_fall_throughs(counter, first, last, weight);
	return first;
}

/* Counts a jump, call or tail call from pc @from, which can be outside, to pc @to. */
static void add_branch(struct counter *counter, u32 from, u32 to, bool is_call, u64 weight)
{
	const struct sp_bb_addr_map *map = counter->map;
	const struct sp_bb_range *source = sp_bb_addr_map__find_range(map, from);
	const struct sp_bb_range *target = sp_bb_addr_map__find_range(map, to);
	u32 from_block, to_block;

	if (!target)
		return;
	if (is_call || !source || source->function != target->function) {
		/* Other branches into a function resume it, after an interrupt or an exception. */
		if (to != map->functions.v[target->function].entry && !(is_call && source))
			return;
		to_block = enter_block(counter, target, to, weight);
		sp_sat_add_to(&counter->blocks[counter->first_clones[to_block]].inflow, weight);
		if (source)
			sp_sat_add_to(sp_map__findnew(&counter->calls,
						      KEY_PRESENT |
							      sp_pack_u32_pair(source->function,
									       target->function)),
				      weight);
		return;
	}

	from_block = sp_bb_addr_map__find_block(map, source, from);
	to_block = sp_bb_addr_map__find_block(map, target, to);
	if (to <= map->blocks.v[to_block].start) {
		add_edge(counter, from_block, enter_block(counter, target, to, weight), weight);
	} else if (from_block != to_block) {
		sp_sat_add_to(&counter->bb_counts->mid_block_weight, weight);
	} else {
		/* Inline assembly can branch within a block. */
		return;
	}
	sp_sat_add_to(&counter->bb_counts->jump_weight, weight);
}

static void add_return(struct counter *counter, u32 to, u64 weight)
{
	/* The call ends at @to, so this range is from its last byte. */
	add_range(counter, to - 1, to, weight);
}

static void add_recorded_range(struct counter *counter, const struct sp_branch_range *range,
			       bool has_branch_stacks)
{
	struct sp_bb_counts *bb_counts = counter->bb_counts;

	if (range->flags & SP_RANGE_VALID) {
		bool is_mapped = add_range(counter, range->start, range->from, range->weight);

		sp_sat_add_to(is_mapped ? &bb_counts->mapped_weight : &bb_counts->unmapped_weight,
			      range->weight);
	}
	/* The oldest branch of a stack has no range, so it would favor taken edges. */
	if ((has_branch_stacks && range->start == SP_PC_NONE) || range->to < SP_PC_FIRST ||
	    (range->flags & SP_BRANCH_MISMATCH))
		return;
	if (range->flags & SP_BRANCH_RETURN)
		add_return(counter, range->to, range->weight);
	else
		add_branch(counter, range->from, range->to, range->flags & SP_BRANCH_CALL,
			   range->weight);
}

/* Inferred ranges have the calls and tail calls, but no edges within a function. */
static void add_estimated_edges(void *arg, const struct sp_cfg_counts *cfg_counts)
{
	const struct sp_cfg *cfg = cfg_counts->cfg;

	for (u32 id = 0; id < cfg->edges.nr; id++) {
		const struct sp_edge *edge = &cfg->edges.v[id];
		u32 from = cfg->blocks.v[edge->from].last;
		u64 weight = cfg_counts->edges.v[id];

		if (!weight || edge->to == SP_NO_BLOCK)
			continue;
		if (edge->taken)
			add_branch(arg, from, edge->target, /*is_call=*/false, weight);
		else
			add_range(arg, from, edge->target, weight);
	}
}

static void add_fall_through_edges(struct counter *counter)
{
	__int128 weight = 0;

	for (u32 i = 0; i < counter->map->blocks.nr; i++) {
		weight += counter->blocks[i].fall_through_delta;
		if (weight && (counter->map->blocks.v[i].flags & SP_BB_FALLS_THROUGH))
			add_edge(counter, i, i + 1, weight > UINT64_MAX ? UINT64_MAX : (u64)weight);
	}
}

/* Returns the entries of @map, which it frees, sorted and without KEY_PRESENT. */
static struct sp_entries take_sorted_entries(struct sp_map *map)
{
	struct sp_entries entries = sp_map__get_sorted(map);

	sp_vec__for_each(entry, &entries)
		entry->key &= ~KEY_PRESENT;
	sp_map__exit(map);
	return entries;
}

void sp_bb_counts__init(struct sp_bb_counts *bb_counts, const struct sp_bb_addr_map *map,
			const struct sp_counts *counts, const struct sp_program *program)
{
	struct counter counter = { .bb_counts = bb_counts, .map = map };

	*bb_counts = (struct sp_bb_counts){};
	bb_counts->blocks = sp_new_array(bb_counts->blocks, map->blocks.nr);
	counter.blocks = sp_new_array(counter.blocks, map->blocks.nr);
	bb_counts->first_clones = sp_new_array(bb_counts->first_clones, map->blocks.nr);
	counter.first_clones = bb_counts->first_clones;
	find_clones(&counter);
	sp_vec__for_each(range, &counts->ranges) {
		if (range->weight)
			add_recorded_range(&counter, range,
					   counts->sample_kinds & SP_KIND_BRANCH_STACKS);
	}
	if (counts->sample_kinds & SP_KIND_INFERRED_RANGES)
		sp_cfg_counts__visit_all(program, counts, add_estimated_edges, &counter);
	add_fall_through_edges(&counter);

	for (u32 i = 0; i < map->blocks.nr; i++)
		raise_block_count(&counter, i,
				  max(counter.blocks[i].inflow, counter.blocks[i].outflow));
	bb_counts->edges = take_sorted_entries(&counter.edges);
	bb_counts->calls = take_sorted_entries(&counter.calls);
	free(counter.blocks);
}

void sp_bb_counts__exit(struct sp_bb_counts *bb_counts)
{
	free(bb_counts->blocks);
	free(bb_counts->first_clones);
	sp_vec__free(&bb_counts->edges);
	sp_vec__free(&bb_counts->calls);
}
