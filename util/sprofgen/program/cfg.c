// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/cfg.h"

#include "util/sprofgen/program/jump-tables.h"

struct builder {
	const struct sp_program *program;
	struct sp_insn_cache *insn_cache;
	const struct sp_jumps *jumps;
	struct sp_cfg cfg;
	struct sp_jump_tables jump_tables;
	struct sp_pc_set leaders, targets;
	u32 *next_fragment; /* by fragment, 1 + the index of the next one with its name */
};

static bool ends_block(enum sp_insn_kind kind)
{
	return kind != SP_INSN_PLAIN && kind != SP_INSN_TRAP;
}

static void add_jumps(const struct sp_jumps *jumps, u32 pc, struct sp_pc_set *targets)
{
	for (size_t i = sp_vec__lower_bound(jumps, key, sp_pack_u32_pair(pc, 0));
	     i < jumps->nr && sp_u32_pair__first(jumps->v[i].key) == pc; i++)
		sp_vec__push(targets, sp_u32_pair__second(jumps->v[i].key));
}

/* Appends the jump targets of the instruction at @pc to @targets, possibly with duplicates. */
static void add_targets(const struct builder *builder, u32 pc, struct sp_pc_set *targets)
{
	enum sp_insn_kind kind = sp_insn_cache__get_kind(builder->insn_cache, pc);

	if (kind == SP_INSN_COND || kind == SP_INSN_JUMP)
		sp_vec__push(targets, sp_insn_cache__get_target(builder->insn_cache, pc));
	if (kind != SP_INSN_JUMP_INDIRECT)
		return;
	add_jumps(builder->jumps, pc, targets);
	add_jumps(&builder->jump_tables.jumps, pc, targets);
}

static void add_blocks(struct builder *builder, const struct sp_function *fragment)
{
	struct sp_insn_cache *insn_cache = builder->insn_cache;
	struct sp_block *block = NULL;

	for (u32 pc = fragment->start; pc < fragment->end;
	     pc = sp_insn_cache__get_next_pc(insn_cache, pc)) {
		if (!sp_insn_cache__get_size(insn_cache, pc))
			continue;
		if (!block || ends_block(block->kind) ||
		    sp_pc_set__intersects(&builder->leaders, pc, pc + 1)) {
			block = sp_vec__extend(&builder->cfg.blocks, 1);
			*block = (struct sp_block){
				.start = pc, .is_entry = pc == fragment->start && fragment->callee
			};
		}
		block->last = pc;
		block->end = sp_insn_cache__get_next_pc(insn_cache, pc);
		block->kind = sp_insn_cache__get_kind(insn_cache, pc);
		block->nr_insns++;
	}
}

static void add_edges(struct builder *builder, u32 index)
{
	struct sp_cfg *cfg = &builder->cfg;
	struct sp_block *block = &cfg->blocks.v[index];
	const struct sp_block *next = index + 1 < cfg->blocks.nr ? block + 1 : NULL;
	bool falls_through = block->kind <= SP_INSN_COND || sp_insn_kind__is_call(block->kind);

	block->first_edge = cfg->edges.nr;
	builder->targets.nr = 0;
	add_targets(builder, block->last, &builder->targets);
	sp_pc_set__sort(&builder->targets);
	sp_vec__for_each(target, &builder->targets)
		sp_vec__push(&cfg->edges, { .from = index,
					    .to = sp_cfg__find(cfg, *target),
					    .target = *target,
					    .taken = true });
	if (falls_through && next && next->start == block->end && !next->is_entry)
		sp_vec__push(&cfg->edges, { .from = index, .to = index + 1, .target = block->end });
	block->nr_edges = cfg->edges.nr - block->first_edge;
}

static void build_cfg(struct builder *builder, u32 first)
{
	const struct sp_function *fragments = builder->program->functions.v;

	builder->cfg.name = fragments[first].name;
	builder->cfg.blocks.nr = 0;
	builder->cfg.edges.nr = 0;
	builder->leaders.nr = 0;
	for (u32 i = first + 1; i; i = builder->next_fragment[i - 1])
		sp_jump_tables__scan(&builder->jump_tables, &fragments[i - 1]);
	sp_jump_tables__read(&builder->jump_tables, fragments[first].name);
	for (u32 i = first + 1; i; i = builder->next_fragment[i - 1]) {
		for (u32 pc = fragments[i - 1].start; pc < fragments[i - 1].end;
		     pc = sp_insn_cache__get_next_pc(builder->insn_cache, pc))
			add_targets(builder, pc, &builder->leaders);
	}
	sp_pc_set__sort(&builder->leaders);
	for (u32 i = first + 1; i; i = builder->next_fragment[i - 1])
		add_blocks(builder, &fragments[i - 1]);
	for (u32 i = 0; i < builder->cfg.blocks.nr; i++)
		add_edges(builder, i);
}

int sp_cfg__visit_all(const struct sp_program *program, struct sp_jumps *jumps,
		      int (*visit)(void *arg, const struct sp_cfg *cfg), void *arg)
{
	const struct sp_functions *fragments = &program->functions;
	struct builder builder = {
		.program = program,
		.insn_cache = program->insn_cache,
		.jumps = jumps,
		.jump_tables = { .program = program },
	};
	u32 *first = sp_new_array(first, sp_string_pool__id_limit(&program->names));
	int ret = 0;

	sp_vec__sort_by(jumps, key);
	builder.next_fragment = sp_new_array(builder.next_fragment, fragments->nr);
	for (u32 i = fragments->nr; i--;) {
		builder.next_fragment[i] = first[fragments->v[i].name];
		first[fragments->v[i].name] = i + 1;
	}
	for (u32 i = 0; i < fragments->nr && !ret; i++) {
		if (first[fragments->v[i].name] != i + 1)
			continue;
		build_cfg(&builder, i);
		ret = visit(arg, &builder.cfg);
	}
	sp_vec__free(&builder.cfg.blocks);
	sp_vec__free(&builder.cfg.edges);
	sp_jump_tables__exit(&builder.jump_tables);
	sp_vec__free(&builder.leaders);
	sp_vec__free(&builder.targets);
	free(builder.next_fragment);
	free(first);
	return ret;
}
