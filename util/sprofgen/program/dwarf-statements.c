// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/dwarf-statements.h"

#include <linux/string.h>

static struct sp_origin_entry *get_entry(const struct sp_unit *unit, u32 scope)
{
	return &unit->origins.entries.v[scope - 1];
}

static const char *get_file(const struct sp_unit *unit, const struct sp_statement *statement)
{
	u32 file = statement->source.file;

	return file < unit->lines.files.nr ? unit->lines.files.v[file].name : "";
}

/*
 * The first row of an inlined instance is at the declaration of its function, and that of a
 * function is there or at its opening brace. GCC's artificial functions, such as lambdas and the
 * bodies of coroutines, have no other record of that location.
 */
static void locate_declarations(struct sp_unit *unit)
{
	const struct sp_statements *statements = &unit->lines.statements;

	for (u32 scope = 1; scope < unit->scopes.nr; scope++) {
		struct sp_origin_entry *entry = get_entry(unit, scope);
		bool is_inlined = unit->scopes.v[scope].parent;
		u32 pc = entry->origin.entry;

		if (is_inlined ? !entry->has_entry_view : entry->origin.line)
			continue;
		for (size_t i = sp_vec__lower_bound(statements, pc, pc);
		     i < statements->nr && statements->v[i].pc == pc; i++) {
			const struct sp_statement *statement = &statements->v[i];

			if (statement->view != entry->entry_view ||
			    (entry->origin.line && entry->origin.line != statement->source.line))
				continue;
			entry->file = entry->file ?: get_file(unit, statement);
			entry->origin.line = statement->source.line;
			entry->origin.column = statement->column;
		}
	}
}

/*
 * Returns a rank for @scope as the owner of @statement, which is 0 if it cannot be the owner. The
 * function that was declared last before the statement ranks highest. Of several instances of that
 * function at one pc, the one that was entered last ranks highest.
 */
static u64 rank_scope(const struct sp_unit *unit, u32 scope, const struct sp_statement *statement)
{
	const struct sp_origin_entry *entry = get_entry(unit, scope);
	bool enters_here = entry->origin.entry == statement->pc;

	if (!entry->file || entry->origin.line > statement->source.line ||
	    (entry->origin.line == statement->source.line &&
	     entry->origin.column > statement->column) ||
	    (enters_here && entry->entry_view > statement->view) ||
	    strcmp(basename(entry->file), basename(get_file(unit, statement))))
		return 0;
	return sp_pack_u32_pair(entry->origin.line, enters_here ? 1 + entry->entry_view : 0);
}

void sp_unit__resolve_statements(struct sp_unit *unit)
{
	struct sp_origin_ranges *ranges = &unit->origins.ranges, active = {};
	size_t next = 0;

	locate_declarations(unit);
	if (!unit->lines.has_markers || !unit->producer || !strstarts(unit->producer, "GNU "))
		return;
	sp_vec__sort_by(ranges, start);
	sp_vec__for_each(statement, &unit->lines.statements) {
		size_t nr_kept = 0;
		u64 best_rank = 1;

		for (; next < ranges->nr && ranges->v[next].start <= statement->pc; next++)
			sp_vec__push(&active, ranges->v[next]);
		/* A marker has no size, so it can be at the end of a range of its scope. */
		sp_vec__for_each(range, &active) {
			u64 rank;

			if (range->end < statement->pc)
				continue;
			rank = rank_scope(unit, range->scope, statement);
			if (rank >= best_rank) {
				best_rank = rank;
				statement->scope = range->scope;
			}
			active.v[nr_kept++] = *range;
		}
		active.nr = nr_kept;
	}
	sp_vec__free(&active);
}
