// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/dwarf-lines.h"

#include <dwarf.h>

struct table {
	struct sp_lines *lines;
	const struct sp_line_sections *sections;
	const struct sp_image *image;
	const struct sp_aliases *aliases;
	struct sp_cursor cursor;
	DECLARE_VEC(struct sp_line_file) directories;
	struct sp_map sequences; /* start pc to end pc */

	/* From the header. */
	u32 offset_size, version;
	u32 min_insn_length, line_range, opcode_base;
	s32 line_base;
	bool default_is_stmt;
	const u8 *nr_operands;

	/* The registers of the line number state machine. */
	u64 address;
	struct sp_source_location source;
	u32 column;
	bool is_stmt;
	struct sp_statement last_row; /* only if statements are kept */
	size_t first_row, first_statement; /* indexes at which the current sequence starts */
	bool is_prologue_end;
	bool discarded;
};

static const char *get_string_at(struct sp_bytes section, u64 offset)
{
	struct sp_cursor cursor = sp_cursor__from_bytes(section);

	sp_cursor__read_bytes(&cursor, offset);
	return sp_cursor__read_str(&cursor);
}

/* Returns the value of a numeric @form, or sets @text for a string form. */
static u64 read_form(struct table *table, u64 form, const char **text)
{
	struct sp_cursor *cursor = &table->cursor;

	switch (form) {
	case DW_FORM_string:
		*text = sp_cursor__read_str(cursor);
		return 0;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		*text = get_string_at(form == DW_FORM_strp ? table->sections->str :
							     table->sections->line_str,
				      sp_cursor__read_le(cursor, table->offset_size));
		return 0;
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_strp_sup:
		return sp_cursor__read_le(cursor, table->offset_size);
	case DW_FORM_data1:
		return sp_cursor__read_le(cursor, 1);
	case DW_FORM_data2:
		return sp_cursor__read_le(cursor, 2);
	case DW_FORM_data4:
		return sp_cursor__read_le(cursor, 4);
	case DW_FORM_data8:
		return sp_cursor__read_le(cursor, 8);
	case DW_FORM_udata:
		return sp_cursor__read_uleb128(cursor);
	case DW_FORM_data16:
	case DW_FORM_block:
		sp_cursor__read_bytes(cursor,
				      form == DW_FORM_block ? sp_cursor__read_uleb128(cursor) : 16);
		return 0;
	default:
		return sp_cursor__fail(cursor);
	}
}

static void add_entry(struct table *table, bool is_file, u64 directory, const char *name)
{
	struct sp_line_file entry = { .directory = "", .name = name };

	if (directory && directory < table->directories.nr && *name != '/')
		entry.directory = table->directories.v[directory].name;
	if (is_file)
		sp_vec__push(&table->lines->files, entry);
	else
		sp_vec__push(&table->directories, entry);
}

/* Since DWARF 5, a directory or file list starts with the format of its entries. */
static void read_v5_list(struct table *table, bool is_file_list)
{
	struct sp_cursor *cursor = &table->cursor;
	u32 nr_columns = sp_cursor__read_le(cursor, 1);
	const struct sp_cursor columns = *cursor;

	for (u32 i = 0; i < 2 * nr_columns; i++)
		sp_cursor__read_uleb128(cursor);
	for (u64 remaining = sp_cursor__read_uleb128(cursor);
	     remaining && nr_columns && !cursor->failed; remaining--) {
		struct sp_cursor column = columns;
		const char *name = "";
		u64 directory = 0;

		for (u32 i = 0; i < nr_columns; i++) {
			u64 content = sp_cursor__read_uleb128(&column);
			const char *text = "";
			u64 number = read_form(table, sp_cursor__read_uleb128(&column), &text);

			if (content == DW_LNCT_path)
				name = text;
			else if (content == DW_LNCT_directory_index)
				directory = number;
		}
		add_entry(table, is_file_list, directory, name);
	}
}

static void read_v4_list(struct table *table, bool is_file_list)
{
	struct sp_cursor *cursor = &table->cursor;

	add_entry(table, is_file_list, 0, "");
	for (const char *name; *(name = sp_cursor__read_str(cursor));) {
		add_entry(table, is_file_list, is_file_list ? sp_cursor__read_uleb128(cursor) : 0,
			  name);
		/* Skip the modification time and the file size. */
		for (int i = 0; is_file_list && i < 2; i++)
			sp_cursor__read_uleb128(cursor);
	}
}

/* On return, the cursor covers the line number program. */
static void read_header(struct table *table)
{
	struct sp_cursor *cursor = &table->cursor, program;
	u64 size = sp_cursor__read_le(cursor, 4);

	table->offset_size = size == DWARF3_LENGTH_64_BIT ? 8 : 4;
	if (table->offset_size == 8)
		size = sp_cursor__read_le(cursor, 8);
	sp_cursor__set_limit(cursor, size);
	table->version = sp_cursor__read_le(cursor, 2);
	sp_cursor__read_bytes(cursor, table->version >= 5 ? 2 : 0);
	size = sp_cursor__read_le(cursor, table->offset_size);
	program = *cursor;
	sp_cursor__read_bytes(&program, size);

	table->min_insn_length = sp_cursor__read_le(cursor, 1);
	sp_cursor__read_bytes(cursor, table->version >= 4 ? 1 : 0);
	table->default_is_stmt = sp_cursor__read_le(cursor, 1);
	table->line_base = (s8)sp_cursor__read_le(cursor, 1);
	table->line_range = sp_cursor__read_le(cursor, 1);
	table->opcode_base = sp_cursor__read_le(cursor, 1);
	table->nr_operands = sp_cursor__read_bytes(cursor, table->opcode_base - 1ULL);
	if (table->version >= 5) {
		read_v5_list(table, /*is_file_list=*/false);
		read_v5_list(table, /*is_file_list=*/true);
	} else {
		read_v4_list(table, /*is_file_list=*/false);
		read_v4_list(table, /*is_file_list=*/true);
	}

	if (cursor->failed || !table->line_range || table->version < 2 || table->version > 5)
		sp_cursor__fail(&program);
	*cursor = program;
}

static void start_sequence(struct table *table)
{
	table->address = 0;
	table->source = (struct sp_source_location){ .line = 1, .file = 1 };
	table->column = 0;
	table->is_stmt = table->default_is_stmt;
	table->last_row = (struct sp_statement){};
	table->first_row = table->lines->rows.nr;
	table->first_statement = table->lines->statements.nr;
	table->discarded = false;
}

static void add_statement(struct table *table, u32 pc)
{
	struct sp_statement row = {
		.pc = pc,
		.view = table->last_row.pc == pc ? table->last_row.view + 1 : 0,
		.source = table->source,
		.column = table->column,
	};

	if (table->is_stmt)
		sp_vec__push(&table->lines->statements, row);
	else if (table->last_row.pc && row.source.line != table->last_row.source.line)
		table->lines->has_markers = true;
	table->last_row = row;
}

static void add_row(struct table *table)
{
	struct sp_lines *lines = table->lines;
	u32 pc = sp_image__address_to_pc(table->image, table->address);

	/* Of the rows at one address, the last describes the instruction. */
	if (lines->rows.nr > table->first_row && lines->rows.v[lines->rows.nr - 1].pc == pc)
		lines->rows.nr--;
	if (pc != SP_PC_OUTSIDE && !table->discarded) {
		sp_vec__push(&lines->rows, { .pc = pc, .source = table->source });
		if (lines->keep_statements)
			add_statement(table, pc);
	}
	if (table->is_prologue_end && !table->discarded)
		sp_vec__push(&lines->prologue_ends, pc);
	table->is_prologue_end = false;
	table->source.discriminator = 0;
}

static void add_alias_sequence(struct table *table)
{
	struct sp_lines *lines = table->lines;
	u32 start = lines->rows.v[table->first_row].pc;

	if (!table->aliases || !sp_map__get(&table->aliases->starts, start))
		return;
	sp_vec__push(&lines->alias_sequences, {
		.start = start,
		.first_row = lines->alias_rows.nr,
		.nr_rows = lines->rows.nr - table->first_row,
	});
	for (size_t i = table->first_row; i < lines->rows.nr; i++)
		sp_vec__push(&lines->alias_rows, lines->rows.v[i]);
}

/*
 * After identical code folding, each folded function can still have a sequence. The first belongs
 * to the function that the linker kept.
 */
static void end_sequence(struct table *table)
{
	struct sp_lines *lines = table->lines;
	u64 *end;

	/* Remove a last row that covers no bytes, without adding a row. */
	table->discarded = true;
	add_row(table);
	if (lines->rows.nr == table->first_row)
		return;
	add_alias_sequence(table);
	end = sp_map__findnew(&table->sequences, lines->rows.v[table->first_row].pc);
	if (*end) {
		lines->rows.nr = table->first_row;
		lines->statements.nr = table->first_statement;
	} else {
		*end = sp_image__address_to_pc(table->image, table->address);
	}
}

/* Adds a row without a line after each sequence, as a cold fragment can start without a row. */
static void mark_gaps(struct table *table)
{
	sp_map__for_each(sequence, &table->sequences) {
		if (!sp_map__get(&table->sequences, sequence->value))
			sp_vec__push(&table->lines->rows, { .pc = sequence->value });
	}
}

static void run_extended_opcode(struct table *table)
{
	u64 size = sp_cursor__read_uleb128(&table->cursor);
	struct sp_cursor operands = table->cursor;

	sp_cursor__set_limit(&operands, size);
	sp_cursor__read_bytes(&table->cursor, size);
	switch (sp_cursor__read_le(&operands, 1)) {
	case DW_LNE_end_sequence:
		end_sequence(table);
		start_sequence(table);
		break;
	case DW_LNE_set_address:
		table->address = sp_cursor__read_le(&operands, min_t(u64, size - 1, 8));
		/* Linkers relocate discarded code to the address 0, 1, -1 or -2. */
		table->discarded |= table->address + 2 < 4;
		break;
	case DW_LNE_set_discriminator:
		table->source.discriminator = sp_cursor__read_uleb128(&operands);
		break;
	default:
		break;
	}
}

static void run_opcode(struct table *table, u32 opcode)
{
	struct sp_cursor *cursor = &table->cursor;

	if (opcode >= table->opcode_base) {
		opcode -= table->opcode_base;
		table->address += opcode / table->line_range * table->min_insn_length;
		table->source.line += table->line_base + opcode % table->line_range;
		add_row(table);
		return;
	}
	switch (opcode) {
	case 0:
		run_extended_opcode(table);
		break;
	case DW_LNS_copy:
		add_row(table);
		break;
	case DW_LNS_advance_pc:
		table->address += sp_cursor__read_uleb128(cursor) * table->min_insn_length;
		break;
	case DW_LNS_advance_line:
		table->source.line += (u64)sp_cursor__read_sleb128(cursor);
		break;
	case DW_LNS_set_file:
		table->source.file = sp_cursor__read_uleb128(cursor);
		break;
	case DW_LNS_set_column:
		table->column = sp_cursor__read_uleb128(cursor);
		break;
	case DW_LNS_negate_stmt:
		table->is_stmt = !table->is_stmt;
		break;
	case DW_LNS_const_add_pc:
		opcode = 255 - table->opcode_base;
		table->address += opcode / table->line_range * table->min_insn_length;
		break;
	case DW_LNS_set_prologue_end:
		table->is_prologue_end = true;
		break;
	case DW_LNS_fixed_advance_pc:
		table->address += sp_cursor__read_le(cursor, 2);
		break;
	default:
		for (u32 i = 0; i < table->nr_operands[opcode - 1]; i++)
			sp_cursor__read_uleb128(cursor);
		break;
	}
}

bool sp_lines__read(struct sp_lines *lines, const struct sp_line_sections *sections, u64 offset,
		    const struct sp_dwarf_request *request)
{
	struct table table = {
		.lines = lines,
		.sections = sections,
		.image = request->image,
		.aliases = request->aliases,
		.cursor = sp_cursor__from_bytes(sections->line),
	};

	sp_cursor__read_bytes(&table.cursor, offset);
	read_header(&table);
	start_sequence(&table);
	while (sp_cursor__remaining(&table.cursor))
		run_opcode(&table, sp_cursor__read_le(&table.cursor, 1));
	mark_gaps(&table);
	sp_vec__sort_by(&lines->rows, pc);
	sp_vec__sort_by(&lines->statements, pc);
	sp_map__exit(&table.sequences);
	sp_vec__free(&table.directories);
	return !table.cursor.failed;
}

void sp_lines__exit(struct sp_lines *lines)
{
	sp_vec__free(&lines->rows);
	sp_vec__free(&lines->files);
	sp_vec__free(&lines->statements);
	sp_vec__free(&lines->prologue_ends);
	sp_vec__free(&lines->alias_sequences);
	sp_vec__free(&lines->alias_rows);
}
