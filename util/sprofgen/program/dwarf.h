/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The DWARF of the sampled functions as flat tables: their inlined instances, and the instance and
 * source line of each address range. Units without a sampled function are never read. This
 * replaces llvm-profgen's queries of LLVMSymbolizer.
 */
#ifndef __SPROFGEN_PROGRAM_DWARF_H
#define __SPROFGEN_PROGRAM_DWARF_H

#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/program/aliases.h"

struct sp_source_location {
	u32 line, discriminator; /* the discriminator is not decoded */
	u32 file;	  /* string ID of the path, or 0 */
};

/**
 * struct sp_scope - a function, or an instance inlined in one
 * @parent: index of the enclosing scope, or 0 for a function
 * @name: string ID of the linkage name, or of the source name if there is none
 * @first_line: line of the declaration, or 0 if it is unknown
 * @call: location of the inlined call in @parent
 */
struct sp_scope {
	u32 parent;
	u32 name;
	u32 first_line;
	struct sp_source_location call;
};

/**
 * struct sp_abstract_origin - the source function that a scope was compiled from
 * @id: offset of its DIE, which is the same for all its clones and inlined instances
 * @unit: offset of the unit that defines it
 * @file: string ID of the file of the definition, or 0
 * @line: line of the definition
 * @column: column of the definition
 * @in_main_file: @file is the primary source file of @unit, not a header
 * @is_cxx: @unit is C++
 * @called_at_declaration: the call location of the scope is absent, or equals the definition's
 * @entry: pc of the first instruction of the scope
 * @producer: string ID of the DW_AT_producer of the unit that contains the scope
 */
struct sp_abstract_origin {
	u32 id;
	u32 unit;
	u32 file, line, column;
	bool in_main_file;
	bool is_cxx;

	bool called_at_declaration;
	u32 entry;
	u32 producer;
};

/* The code in [@start, @end), which has one scope and one source location. */
struct sp_line_range {
	u32 start, end;
	u32 scope;
	struct sp_source_location source; /* all zeroes unless lines were requested */
};

/**
 * struct sp_statement - the beginning of a source statement; see dwarf-statements.h
 * @pc: the address at which it begins
 * @view: the number of earlier line table rows at @pc
 * @scope: the function or inlined instance that it belongs to
 * @source: its location
 * @column: its column
 */
struct sp_statement {
	u32 pc, view;
	u32 scope;
	struct sp_source_location source;
	u32 column;
};

DEFINE_VEC(sp_statements, struct sp_statement);

/* One of a function's address ranges. */
struct sp_dwarf_range {
	u32 start, end;
	u32 scope;
	u32 unit;	  /* the same in all ranges of a unit; never 0 */
	bool is_first;   /* compilers list the one with the entry first */
};

/* A row of a line table. It applies from @pc to the next row. */
struct sp_line_row {
	u32 pc;
	struct sp_source_location source;
};

/**
 * struct sp_alias_die - the debug info of a function in struct sp_aliases
 * @start: pc of its symbol
 * @first_scope: index of its scope in sp_dwarf.alias_scopes
 * @nr_scopes: 1 + the number of its inlined instances, which follow that scope; their parents are
 *	relative to @first_scope
 * @first_row: index of its first row in sp_dwarf.alias_rows
 * @nr_rows: number of rows, or 0 if its unit has no sequence at @start
 * @line_distance: number of lines from its declaration to its nearest row
 *
 * The file members of its scopes and rows are not string IDs, and have no meaning.
 */
struct sp_alias_die {
	u32 start;
	u32 first_scope, nr_scopes;
	u32 first_row, nr_rows;
	u32 line_distance;
};

/**
 * struct sp_minimal_function - a function that LLVM compiled with line tables only
 * @scope: its scope, which has neither a linkage name nor a first line
 * @entry: pc of its first instruction
 * @first_line: line of its declaration if the line table implies it, or 0
 */
struct sp_minimal_function {
	u32 scope, entry, first_line;
};

/**
 * struct sp_dwarf - the debug info of the selected functions
 * @scopes: functions and inlined instances from index 1, parents first
 * @origins: by scope, if requested
 * @statements: requested with @origins; sorted by pc and view within each unit
 * @line_ranges: sorted and disjoint
 * @ranges: sorted and disjoint
 * @symbol_list: string IDs of the names of all functions, if requested
 * @producers: string ID of the DW_AT_producer of each unit that was read
 * @alias_dies: the DIEs of the requested aliases
 * @alias_scopes: their scopes
 * @alias_rows: their line table rows
 * @minimal_functions: the selected functions that have line tables only
 * @has_cross_unit_inlining: the binary was built with LTO
 * @nr_missing_units: number of split units whose file was not found
 */
struct sp_dwarf {
	DECLARE_VEC(struct sp_scope) scopes;
	DECLARE_VEC(struct sp_abstract_origin) origins;
	struct sp_statements statements;
	DECLARE_VEC(struct sp_line_range) line_ranges;
	DECLARE_VEC(struct sp_dwarf_range) ranges;
	DECLARE_VEC(u32) symbol_list;
	DECLARE_VEC(u32) producers;
	DECLARE_VEC(struct sp_alias_die) alias_dies;
	DECLARE_VEC(struct sp_scope) alias_scopes;
	DECLARE_VEC(struct sp_line_row) alias_rows;
	DECLARE_VEC(struct sp_minimal_function) minimal_functions;
	bool has_cross_unit_inlining;
	u32 nr_missing_units;
};

/**
 * struct sp_dwarf_request - the parameters of sp_dwarf__read()
 * @path: the file that contains the DWARF
 * @shared_path: the supplementary file that dwz created, or NULL
 * @image: the binary, which maps addresses to pcs
 * @selected_pcs: only the functions that contain one of these are read
 * @aliases: also read the DIEs of these functions into sp_dwarf.alias_dies; can be NULL
 * @lines: read the line tables
 * @origins: fill in sp_dwarf.origins and sp_dwarf.statements
 * @list_all: fill in sp_dwarf.symbol_list
 * @jobs: maximum number of threads
 */
struct sp_dwarf_request {
	const char *path;
	const char *shared_path;
	const struct sp_image *image;
	const struct sp_pc_set *selected_pcs;
	const struct sp_aliases *aliases;
	bool lines, origins, list_all;
	unsigned int jobs;
};

/* Returns 0, or a negative errno after a message. Call sp_dwarf__exit() in any case. */
int sp_dwarf__read(struct sp_dwarf *dwarf, const struct sp_dwarf_request *request,
		   struct sp_string_pool *names);
void sp_dwarf__exit(struct sp_dwarf *dwarf);

/*
 * Names the minimal functions whose first line is known after their symbols, and removes the code
 * of all other minimal functions and of their inlined instances, which no compiler could look up.
 */
void sp_dwarf__resolve_minimal_functions(struct sp_dwarf *dwarf, const struct sp_symbols *symbols,
					 struct sp_string_pool *names);

/* Returns the index of the first line range that ends after @pc. */
static inline size_t sp_dwarf__first_line_range(const struct sp_dwarf *dwarf, u32 pc)
{
	return sp_vec__lower_bound(&dwarf->line_ranges, end, pc + 1);
}

static inline const struct sp_line_range *sp_dwarf__find_line_range(const struct sp_dwarf *dwarf,
								    u32 pc)
{
	const struct sp_line_range *range = sp_vec__find_le(&dwarf->line_ranges, start, pc);

	return range && pc < range->end ? range : NULL;
}

/* Returns the innermost scope at @pc, or 0 if there is no debug info. */
static inline u32 sp_dwarf__find_scope(const struct sp_dwarf *dwarf, u32 pc)
{
	const struct sp_line_range *range = sp_dwarf__find_line_range(dwarf, pc);

	return range ? range->scope : 0;
}

#endif /* __SPROFGEN_PROGRAM_DWARF_H */
