// SPDX-License-Identifier: GPL-2.0
/*
 * A term merges with the next term if it is the only predecessor of that term, the two have a
 * common exit, and they are adjacent in the source. The result again has two exits, so it can merge
 * further.
 */
#include "util/sprofgen/analysis/conditions.h"

/* Maximum size of a block that skip_fixup_block() skips. */
#define MAX_FIXUP_INSNS 4

/* Returns the line of @pc in @scope, which can be that of an inlined call, or 0 if it has none. */
static u32 get_line_in_scope(const struct sp_dwarf *dwarf, u32 pc, u32 scope)
{
	const struct sp_line_range *line_range = sp_dwarf__find_line_range(dwarf, pc);
	u32 current = line_range ? line_range->scope : 0,
	    line = line_range ? line_range->source.line : 0;

	for (; current > scope; current = dwarf->scopes.v[current].parent)
		line = dwarf->scopes.v[current].call.line;
	return current == scope ? line : 0;
}

static u32 find_common_scope(const struct sp_dwarf *dwarf, u32 a, u32 b)
{
	while (a != b) {
		if (a > b)
			a = dwarf->scopes.v[a].parent;
		else
			b = dwarf->scopes.v[b].parent;
	}
	return a;
}

/* Sets @offset to the line of @pc less that of @base, in their common scope; false if unknown. */
static bool get_line_offset(const struct sp_dwarf *dwarf, u32 base, u32 pc, u32 *offset)
{
	u32 scope = find_common_scope(dwarf, sp_dwarf__find_scope(dwarf, base),
				      sp_dwarf__find_scope(dwarf, pc));
	u32 from = get_line_in_scope(dwarf, base, scope), to = get_line_in_scope(dwarf, pc, scope);

	*offset = to - from;
	return from && to;
}

/* A long condition has one term per line. A loop's latch merges only with terms on its own line. */
static bool are_adjacent_in_source(const struct sp_loops *loops, u32 a, u32 b)
{
	const struct sp_block *blocks = loops->cfg_counts->cfg->blocks.v;
	u32 offset;
	bool known = get_line_offset(&loops->cfg_counts->program->dwarf, blocks[a].last,
				     blocks[b].last, &offset);

	if (loops->blocks.v[a].is_latch || loops->blocks.v[b].is_latch)
		return known && !offset;
	return !known || offset + 1 <= 2;
}

static u32 get_single_successor(const struct sp_cfg *cfg, u32 id)
{
	const struct sp_block *block = &cfg->blocks.v[id];

	return block->nr_edges == 1 && block->kind != SP_INSN_COND ?
		       cfg->edges.v[block->first_edge].to :
		       SP_NO_BLOCK;
}

/*
 * Moves @exit past a fix-up block of the term @id: one that has only copies and stores without a
 * line of their own, or only a jump.
 */
static struct sp_condition_exit skip_fixup_block(const struct sp_loops *loops, u32 id,
						 struct sp_condition_exit exit)
{
	const struct sp_program *program = loops->cfg_counts->program;
	const struct sp_cfg *cfg = loops->cfg_counts->cfg;
	const struct sp_block *block;

	if (exit.block == SP_NO_BLOCK || loops->blocks.v[exit.block].nr_in != exit.nr_edges ||
	    get_single_successor(cfg, exit.block) == SP_NO_BLOCK)
		return exit;
	block = &cfg->blocks.v[exit.block];
	if (block->nr_insns > MAX_FIXUP_INSNS || sp_insn_kind__is_call(block->kind))
		return exit;
	for (u32 pc = block->start; pc < block->end;
	     pc = sp_insn_cache__get_next_pc(program->insn_cache, pc)) {
		u32 offset;

		if (sp_insn_cache__get_kind(program->insn_cache, pc) != SP_INSN_JUMP &&
		    get_line_offset(&program->dwarf, cfg->blocks.v[id].last, pc, &offset) && offset)
			return exit;
	}
	return (struct sp_condition_exit){ .block = get_single_successor(cfg, exit.block),
					   .nr_edges = 1,
					   .count = exit.count };
}

/* Returns the term that only @exit leads to, skipping the calls that evaluate its operands. */
static u32 find_next_term(const struct sp_loops *loops, const struct sp_condition_exit *exit)
{
	const struct sp_cfg *cfg = loops->cfg_counts->cfg;
	u32 id = exit->block, nr_in = exit->nr_edges, rank = 0;

	for (; id != SP_NO_BLOCK; id = get_single_successor(cfg, id), nr_in = 1) {
		const struct sp_loop_block *block = &loops->blocks.v[id];

		if (block->nr_in != nr_in || block->rank <= rank || cfg->blocks.v[id].is_entry)
			break;
		rank = block->rank;
		if (cfg->blocks.v[id].kind == SP_INSN_COND)
			return id;
	}
	return SP_NO_BLOCK;
}

static bool merge_next_term(struct sp_condition_terms *terms, const struct sp_loops *loops, u32 id,
			    int side)
{
	struct sp_condition_term *term = &terms->v[id], *next;
	u32 next_id = find_next_term(loops, &term->exits[side]);

	if (next_id == SP_NO_BLOCK || next_id == id || !terms->v[next_id].nr_terms ||
	    !(are_adjacent_in_source(loops, term->last, next_id) ||
	      are_adjacent_in_source(loops, id, next_id)))
		return false;
	next = &terms->v[next_id];
	/* Try each exit of the next term: directly, then past the fix-up of one or both terms. */
	for (int attempt = 0; attempt < 8; attempt++) {
		struct sp_condition_exit own_exit = term->exits[!side],
					 next_exit = next->exits[attempt & 1];

		if (attempt & 2)
			own_exit = skip_fixup_block(loops, id, own_exit);
		if (attempt & 4)
			next_exit = skip_fixup_block(loops, next_id, next_exit);
		if (own_exit.block == SP_NO_BLOCK || own_exit.block != next_exit.block)
			continue;

		own_exit.nr_edges += next_exit.nr_edges;
		sp_sat_add_to(&own_exit.count, next_exit.count);
		term->exits[!side] = own_exit;
		term->exits[side] = next->exits[!(attempt & 1)];
		terms->v[term->last].next = next_id;
		term->last = next->last;
		term->nr_terms += next->nr_terms;
		next->nr_terms = 0;
		return true;
	}
	return false;
}

/* Returns how many lines after @pc block @id begins. Earlier lines wrap to the largest values. */
static u32 get_line_distance(const struct sp_cfg_counts *cfg_counts, u32 pc, u32 id)
{
	const struct sp_program *program = cfg_counts->program;
	const struct sp_block *block;
	u32 offset;

	if (id == SP_NO_BLOCK)
		return UINT32_MAX;
	block = &cfg_counts->cfg->blocks.v[id];
	if (block->nr_insns == 1 && block->kind == SP_INSN_JUMP &&
	    get_single_successor(cfg_counts->cfg, id) != SP_NO_BLOCK)
		block = &cfg_counts->cfg->blocks.v[get_single_successor(cfg_counts->cfg, id)];
	for (u32 current = block->start; current < block->end;
	     current = sp_insn_cache__get_next_pc(program->insn_cache, current)) {
		if (get_line_offset(&program->dwarf, pc, current, &offset))
			return offset;
	}
	return UINT32_MAX;
}

static struct sp_condition_exit get_edge_exit(const struct sp_cfg_counts *cfg_counts, u32 edge)
{
	return (struct sp_condition_exit){ .block = cfg_counts->cfg->edges.v[edge].to,
					   .nr_edges = 1,
					   .count = cfg_counts->edges.v[edge] };
}

void sp_condition_terms__combine(struct sp_condition_terms *terms, const struct sp_loops *loops)
{
	const struct sp_cfg_counts *cfg_counts = loops->cfg_counts;
	const struct sp_cfg *cfg = cfg_counts->cfg;

	terms->nr = 0;
	sp_vec__get_or_grow(terms, cfg->blocks.nr - 1);
	for (u32 i = loops->order.nr; i--;) {
		u32 id = loops->order.v[i];
		const struct sp_block *block = &cfg->blocks.v[id];
		struct sp_condition_term *term = &terms->v[id];
		struct sp_condition_exit first;

		if (block->kind != SP_INSN_COND || block->nr_edges != 2)
			continue;
		*term = (struct sp_condition_term){
			.nr_terms = 1,
			.next = SP_NO_BLOCK,
			.last = id,
			.exits = {
				get_edge_exit(cfg_counts, block->first_edge),
				get_edge_exit(cfg_counts, block->first_edge + 1),
			},
		};
		while (merge_next_term(terms, loops, id, 0) || merge_next_term(terms, loops, id, 1))
			;
		first = term->exits[0];
		if (term->nr_terms > 1 &&
		    get_line_distance(cfg_counts, block->last, term->exits[1].block) <
			    get_line_distance(cfg_counts, block->last, first.block)) {
			term->exits[0] = term->exits[1];
			term->exits[1] = first;
		}
	}
}
