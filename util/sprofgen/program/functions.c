// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/functions.h"

#include "util/sprofgen/binary/suffixes.h"

static u32 intern_callee_name(struct sp_string_pool *names, u32 name)
{
	const char *text = sp_string_pool__get(names, name);

	return sp_string_pool__intern_bytes(names, text, sp_name__callee_len(text));
}

/* Returns, by scope, whether a symbol marks the entry of the function. The caller frees it. */
static bool *find_entry_symbols(const struct sp_dwarf *dwarf, const struct sp_symbols *symbols)
{
	bool *has_entry_symbol = sp_new_array(has_entry_symbol, dwarf->scopes.nr);

	sp_vec__for_each(range, &dwarf->ranges) {
		const struct sp_symbol *symbol = sp_symbols__find(symbols, range->start);

		if (symbol && symbol->start == range->start && !sp_name__is_fragment(symbol->name))
			has_entry_symbol[range->scope] = true;
	}
	return has_entry_symbol;
}

/*
 * Older clang releases list a cold fragment first, and give it no function symbol, so the order of
 * the ranges decides only if no symbol does. They also give all parts of a coroutine the DWARF
 * name of its ramp function.
 */
static bool is_entry(const struct sp_dwarf_range *range, const struct sp_symbols *symbols,
		     bool has_entry_symbol)
{
	const struct sp_symbol *symbol = sp_symbols__find(symbols, range->start);

	if (!symbol)
		return range->is_first && !has_entry_symbol;
	return symbol->start == range->start && sp_name__is_callable(symbol->name);
}

static void add_dwarf_ranges(struct sp_functions *functions, const struct sp_symbols *symbols,
			     const struct sp_dwarf *dwarf, struct sp_string_pool *names)
{
	bool *has_entry_symbol = find_entry_symbols(dwarf, symbols);

	sp_vec__for_each(range, &dwarf->ranges) {
		u32 name = dwarf->scopes.v[range->scope].name;
		const char *text = sp_string_pool__get(names, name);
		/* Resuming a coroutine is not a call of its ramp function. */
		bool entry = is_entry(range, symbols, has_entry_symbol[range->scope]) &&
			     !text[sp_name__coroutine_len(text)];

		sp_vec__push(functions, {
			.start = range->start,
			.end = range->end,
			.name = name,
			.callee = entry ? intern_callee_name(names, name) : 0,
			.has_dwarf = true,
		});
	}
	free(has_entry_symbol);
}

static void add_symbols(struct sp_functions *functions, const struct sp_symbols *symbols,
			bool callable, struct sp_string_pool *names)
{
	size_t nr_dwarf_ranges = functions->nr, next = 0;
	u32 end = 0;

	sp_vec__for_each(symbol, &symbols->all) {
		u32 name;

		while (next < nr_dwarf_ranges && functions->v[next].end <= symbol->start)
			next++;
		if (!symbol->selected || symbol->start < end ||
		    (next < nr_dwarf_ranges && functions->v[next].start < symbol->end))
			continue;
		end = symbol->end;
		name = sp_string_pool__intern_bytes(names, symbol->name,
						    sp_name__source_len(symbol->name));
		sp_vec__push(
			functions,
			{
				.start = symbol->start,
				.end = symbol->end,
				.name = name,
				.callee = callable && sp_name__is_callable(symbol->name) ? name : 0,
			});
	}
	sp_vec__sort_by(functions, start);
}

/* The compiler looks up the descriptor's name, even if later passes renamed the symbol. */
static void set_callees_from_probes(struct sp_functions *functions, const struct sp_probes *probes,
				    struct sp_string_pool *names)
{
	sp_vec__for_each(node, &probes->nodes) {
		struct sp_function *function = sp_functions__find(functions, node->start);

		if (node->is_own_function && function && function->start == node->start &&
		    function->callee)
			function->callee = intern_callee_name(names, node->name);
	}
}

void sp_functions__init(struct sp_functions *functions, const struct sp_symbols *symbols,
			const struct sp_dwarf *dwarf, const struct sp_probes *probes,
			struct sp_string_pool *names)
{
	memset(functions, 0, sizeof(*functions));
	add_dwarf_ranges(functions, symbols, dwarf, names);
	add_symbols(functions, symbols, probes, names);
	if (probes)
		set_callees_from_probes(functions, probes, names);
}
