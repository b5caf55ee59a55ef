/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Interprets a DWARF line number program, versions 2 to 5.
 *
 * libdw is unsuitable for this part of DWARF. It stores 24 bits of a discriminator and rejects a
 * table with a wider one, as pseudo probes and flow-sensitive builds produce. It also sorts the
 * rows of code that the linker discarded among the rows of the code that now has those addresses.
 */
#ifndef __SPROFGEN_PROGRAM_DWARF_LINES_H
#define __SPROFGEN_PROGRAM_DWARF_LINES_H

#include "util/sprofgen/program/dwarf.h"

struct sp_line_sections {
	struct sp_bytes line, line_str, str;
};

struct sp_lines {
	/* Sorted by pc; a row applies up to the next. Its file is an index into @files. */
	DECLARE_VEC(struct sp_line_row) rows;
	/* The strings point into the sections. The compilation directory is "". */
	DECLARE_VEC(struct sp_line_file { const char *directory, *name; }) files;

	/* If the caller sets this, @statements gets the is_stmt rows, sorted and without scopes. */
	bool keep_statements;
	struct sp_statements statements;
	/* Some row starts a line without is_stmt, so is_stmt does not merely mark a new line. */
	bool has_markers;
	/* The pcs of the rows with the prologue_end flag, unsorted. */
	struct sp_pc_set prologue_ends;
	/* Every sequence that starts at an alias, with its rows in @alias_rows. */
	DECLARE_VEC(struct sp_line_sequence { u32 start, first_row, nr_rows; }) alias_sequences;
	DECLARE_VEC(struct sp_line_row) alias_rows;
};

/* Reads the table at @offset. Returns false if it is corrupt. Call sp_lines__exit() in any case. */
bool sp_lines__read(struct sp_lines *lines, const struct sp_line_sections *sections, u64 offset,
		    const struct sp_dwarf_request *request);
void sp_lines__exit(struct sp_lines *lines);

#endif /* __SPROFGEN_PROGRAM_DWARF_LINES_H */
