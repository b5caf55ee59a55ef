/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads one DWARF unit. Its scopes and its line table are independent, so they and all other units
 * can be read concurrently, each thread with its own Dwarf handle. Strings point into those
 * handles.
 */
#ifndef __SPROFGEN_PROGRAM_DWARF_UNIT_H
#define __SPROFGEN_PROGRAM_DWARF_UNIT_H

#include <elfutils/libdw.h>

#include "util/sprofgen/program/dwarf-lines.h"
#include "util/sprofgen/program/dwarf-origin.h"

/**
 * struct sp_unit - the contents of one compilation unit
 * @offset: offset of its DIE in .debug_info; set by the caller
 * @names: function names, which sp_scope.name indexes
 * @scopes: its selected functions and their inlined instances, from index 1; files index @lines
 * @origins: the origin of each scope from scope 1, if requested
 * @scope_ranges: the innermost scope of each pc; sorted and disjoint
 * @ranges: the address ranges of the selected functions
 * @symbol_list: the names of all functions, if requested
 * @alias_dies: its DIEs of the requested aliases, without rows
 * @alias_scopes: their scopes; the call of a function is its declaration
 * @minimal_functions: its selected functions that have line tables only, without first lines
 * @producer: its DW_AT_producer, or NULL
 * @has_cross_unit_inlining: it inlines a function of another compilation unit
 * @missing: it is a skeleton whose split unit was not found
 * @too_deep: its DIEs exceed the nesting limit
 * @bad_scopes: its DIEs are corrupt
 * @lines: its line table
 * @bad_lines: its line table is corrupt
 *
 * sp_unit__read_lines() sets the last two members, and sp_unit__read_scopes() the others.
 */
struct sp_unit {
	Dwarf_Off offset;

	DECLARE_VEC(const char *) names;
	DECLARE_VEC(struct sp_scope) scopes;
	struct sp_abstract_origins origins;
	DECLARE_VEC(struct sp_scope_range { u32 start, end, scope; }) scope_ranges;
	DECLARE_VEC(struct sp_dwarf_range) ranges;
	DECLARE_VEC(const char *) symbol_list;
	DECLARE_VEC(struct sp_alias_die) alias_dies;
	DECLARE_VEC(struct sp_scope) alias_scopes;
	DECLARE_VEC(struct sp_minimal_function) minimal_functions;
	const char *producer;
	bool has_cross_unit_inlining;
	bool missing, too_deep, bad_scopes;

	struct sp_lines lines;
	bool bad_lines;
};

bool sp_die__is_selected(Dwarf_Die *die, const struct sp_dwarf_request *request);
void sp_unit__read_scopes(struct sp_unit *unit, Dwarf *dbg, const struct sp_dwarf_request *request);
void sp_unit__read_lines(struct sp_unit *unit, Dwarf *dbg, const struct sp_line_sections *sections,
			 const struct sp_dwarf_request *request);
void sp_unit__exit(struct sp_unit *unit);

#endif /* __SPROFGEN_PROGRAM_DWARF_UNIT_H */
