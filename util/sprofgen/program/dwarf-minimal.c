// SPDX-License-Identifier: GPL-2.0
/*
 * Functions compiled with clang's -gline-tables-only or rustc's -Cdebuginfo=line-tables-only. Their
 * DIEs lack the linkage name and the declaration line, which are the keys of a profile by line.
 */
#include "util/sprofgen/binary/suffixes.h"
#include "util/sprofgen/program/dwarf.h"

enum scope_state {
	SCOPE_COMPLETE,
	SCOPE_RESOLVED,
	SCOPE_REMOVED,
};

#define remove_ranges(vec, states)                                  \
	do {                                                        \
		size_t __kept = 0;                                  \
								\
		sp_vec__for_each(__it, vec) {                       \
			if ((states)[__it->scope] != SCOPE_REMOVED) \
				(vec)->v[__kept++] = *__it;         \
		}                                                   \
		(vec)->nr = __kept;                                 \
	} while (0)

void sp_dwarf__resolve_minimal_functions(struct sp_dwarf *dwarf, const struct sp_symbols *symbols,
					 struct sp_string_pool *names)
{
	enum scope_state *states;

	if (!dwarf->minimal_functions.nr)
		return;
	states = sp_new_array(states, dwarf->scopes.nr);
	sp_vec__for_each(function, &dwarf->minimal_functions) {
		const struct sp_symbol *symbol = sp_symbols__find(symbols, function->entry);
		struct sp_scope *scope = &dwarf->scopes.v[function->scope];

		states[function->scope] = SCOPE_REMOVED;
		if (!symbol || !function->first_line)
			continue;
		states[function->scope] = SCOPE_RESOLVED;
		scope->name = sp_string_pool__intern_bytes(names, symbol->name,
							   sp_name__source_len(symbol->name));
		scope->first_line = function->first_line;
	}
	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		if (states[dwarf->scopes.v[id].parent] != SCOPE_COMPLETE)
			states[id] = SCOPE_REMOVED;
	}
	remove_ranges(&dwarf->line_ranges, states);
	remove_ranges(&dwarf->ranges, states);
	free(states);
}
