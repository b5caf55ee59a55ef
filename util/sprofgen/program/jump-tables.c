// SPDX-License-Identifier: GPL-2.0
/*
 * Compilers hoist a table's address out of loops and remove provably true range checks, so neither
 * has to be near the jump. The table is therefore the nearest address loaded into the base
 * register whose first entry points into the function. It ends at an entry that does not, or at
 * the next address that the function refers to.
 */
#include "util/sprofgen/program/jump-tables.h"

#define MAX_CANDIDATES 256
#define MAX_ENTRIES 65536
/* Per function: enough for an interpreter with 1,000 handlers that can each jump to all. */
#define MAX_JUMPS (1 << 20)

static bool has_indirect_jump(struct sp_insn_cache *insn_cache, const struct sp_function *fragment)
{
	for (u32 pc = fragment->start; pc < fragment->end;
	     pc = sp_insn_cache__get_next_pc(insn_cache, pc)) {
		if (sp_insn_cache__get_kind(insn_cache, pc) == SP_INSN_JUMP_INDIRECT)
			return true;
	}
	return false;
}

void sp_jump_tables__scan(struct sp_jump_tables *tables, const struct sp_function *fragment)
{
	struct sp_insn_cache *insn_cache = tables->program->insn_cache;
	struct sp_jump_table_scan scan = {};

	if (!has_indirect_jump(insn_cache, fragment))
		return;
	for (u32 pc = fragment->start; pc < fragment->end;
	     pc = sp_insn_cache__get_next_pc(insn_cache, pc)) {
		enum sp_insn_kind kind = sp_insn_cache__get_kind(insn_cache, pc);

		if (!sp_insn_cache__get_size(insn_cache, pc))
			continue;
		scan.address = 0;
		insn_cache->arch->scan_jump_table(sp_insn_cache__get_bytes(insn_cache, pc).data,
						  sp_insn_cache__get_size(insn_cache, pc),
						  insn_cache->image->base + pc, &scan);
		if (scan.address)
			sp_vec__push(&tables->address_loads,
				     { sp_pack_u32_pair(scan.reg, pc), scan.address });
		if (kind == SP_INSN_JUMP_INDIRECT && scan.table.entry_size)
			sp_vec__push(&tables->uses, { pc, scan.table });
		if (kind != SP_INSN_PLAIN)
			scan.table.entry_size = 0;
		if (kind > SP_INSN_COND)
			scan.bound = 0;
	}
}

static struct sp_cursor open_table(const struct sp_jump_tables *tables, u64 address)
{
	return sp_cursor__from_bytes(
		sp_image__get_bytes_at(tables->program->insn_cache->image, address));
}

/* Returns the target pc, SP_PC_NONE for an unreachable case, or SP_PC_OUTSIDE past the table. */
static u32 read_entry(const struct sp_program *program, const struct sp_jump_table *table,
		      struct sp_cursor *cursor, u32 name)
{
	unsigned int unused_bits = 64 - 8 * table->entry_size;
	u64 value = sp_cursor__read_le(cursor, table->entry_size);
	u32 pc;

	if (table->is_signed)
		value = (s64)(value << unused_bits) >> unused_bits;
	if (unused_bits)
		value = (table->base ?: table->address) + (value << table->shift);
	pc = sp_image__address_to_pc(program->insn_cache->image, value);
	if (cursor->failed || pc == SP_PC_OUTSIDE)
		return SP_PC_OUTSIDE;
	if (sp_functions__find_name(&program->functions, pc) == name &&
	    sp_insn_cache__get_size(program->insn_cache, pc))
		return pc;
	/* Compilers point unreachable cases at the function's end. */
	return sp_functions__find_name(&program->functions, pc - 1) == name &&
			       sp_functions__find_name(&program->functions, pc) != name ?
		       SP_PC_NONE :
		       SP_PC_OUTSIDE;
}

static void find_table(const struct sp_jump_tables *tables, struct sp_jump_table_use *use, u32 name)
{
	struct sp_jump_table *table = &use->table;
	size_t first =
		sp_vec__lower_bound(&tables->address_loads, key, sp_pack_u32_pair(table->reg, 0));
	size_t index = sp_vec__lower_bound(&tables->address_loads, key,
					   sp_pack_u32_pair(table->reg, use->pc));
	size_t end = sp_vec__lower_bound(&tables->address_loads, key,
					 sp_pack_u32_pair(table->reg + 1, 0));

	for (size_t nr_candidates = min_t(size_t, end - first, MAX_CANDIDATES); nr_candidates--;) {
		struct sp_cursor cursor;

		index = (index > first ? index : end) - 1;
		table->address = tables->address_loads.v[index].address;
		cursor = open_table(tables, table->address);
		if (table->address != table->base &&
		    read_entry(tables->program, table, &cursor, name) != SP_PC_OUTSIDE)
			return;
	}
	table->address = 0;
}

static void read_table(struct sp_jump_tables *tables, const struct sp_jump_table_use *use, u32 name)
{
	const struct sp_jump_table *table = &use->table;
	struct sp_cursor cursor = open_table(tables, table->address);
	size_t next = sp_vec__lower_bound(&tables->address_loads, address, table->address + 1);
	u64 nr_entries = table->nr_entries ?: MAX_ENTRIES;

	if (next < tables->address_loads.nr)
		nr_entries =
			min(nr_entries, (tables->address_loads.v[next].address - table->address) /
						table->entry_size);
	while (nr_entries-- && tables->jumps.nr < MAX_JUMPS) {
		u32 pc = read_entry(tables->program, table, &cursor, name);

		if (pc == SP_PC_OUTSIDE)
			break;
		if (pc)
			sp_vec__push(&tables->jumps, { sp_pack_u32_pair(use->pc, pc) });
	}
}

void sp_jump_tables__read(struct sp_jump_tables *tables, u32 name)
{
	tables->jumps.nr = 0;
	sp_vec__sort_by(&tables->address_loads, key);
	sp_vec__for_each(use, &tables->uses) {
		if (!use->table.address)
			find_table(tables, use, name);
	}
	sp_vec__for_each(use, &tables->uses)
		sp_vec__push(&tables->address_loads, { .address = use->table.address });
	sp_vec__sort_by(&tables->address_loads, address);
	sp_vec__for_each(use, &tables->uses) {
		if (use->table.address)
			read_table(tables, use, name);
	}
	tables->uses.nr = 0;
	tables->address_loads.nr = 0;
}

void sp_jump_tables__exit(struct sp_jump_tables *tables)
{
	sp_vec__free(&tables->jumps);
	sp_vec__free(&tables->uses);
	sp_vec__free(&tables->address_loads);
}
