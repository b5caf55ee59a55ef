// SPDX-License-Identifier: GPL-2.0
/*
 * clang applies a function's profile to each function of that name, unless the profile also names
 * a source file, and fails if two profiles apply to one function. So a function whose name is not
 * unique gets the name of its DWARF unit. If that does not distinguish it from another sampled
 * function, it is ambiguous.
 */
#include <linux/string.h>

#include "util/sprofgen/layout/layout.h"
#include "util/sprofgen/program/unit-names.h"

/* Both files separate words with white space, and lld takes a leading '#' for a comment. */
static bool is_single_word(const char *name)
{
	for (const char *c = name; *c; c++) {
		if ((u8)*c <= ' ' || *c == 0x7f)
			return false;
	}
	return *name && *name != '#';
}

/* Fills in the names of the observed functions, and adds those with a shared name to @queries. */
static void add_symbol_names(struct sp_layout *layout, const struct sp_symbols *symbols,
			     struct sp_unit_queries *queries)
{
	u32 *name_ids = sp_new_array(name_ids, symbols->all.nr);
	u32 *nr_symbols = sp_new_array(nr_symbols, symbols->all.nr + 1); /* by string ID */

	for (size_t i = 0; i < symbols->all.nr; i++) {
		name_ids[i] = sp_string_pool__intern(&layout->strings, symbols->all.v[i].name);
		nr_symbols[name_ids[i]]++;
	}
	sp_vec__for_each(index, &layout->function_order) {
		struct sp_function_layout *function = &layout->functions[*index];
		u32 entry = layout->map.functions.v[*index].entry;
		bool is_shared = false;

		function->first_name = layout->names.nr;
		for (size_t i = sp_vec__lower_bound(&symbols->all, start, entry);
		     i < symbols->all.nr && symbols->all.v[i].start == entry; i++) {
			if (!is_single_word(symbols->all.v[i].name))
				continue;
			sp_vec__push(&layout->names, name_ids[i]);
			function->nr_names++;
			is_shared |= nr_symbols[name_ids[i]] > 1;
		}
		if (is_shared)
			sp_vec__push(queries, { .pc = entry });
	}
	sp_vec__sort_by(queries, pc);
	free(nr_symbols);
	free(name_ids);
}

/* Returns the string ID of the unit name as clang compares it, or 0 if it cannot be written. */
static u32 normalize_unit_name(struct sp_string_pool *strings, u32 id)
{
	const char *name = sp_string_pool__get(strings, id);

	while (strstarts(name, "./"))
		name += 2 + strspn(name + 2, "/");
	return is_single_word(name) ? sp_string_pool__intern(strings, name) : 0;
}

static void mark_ambiguous_functions(struct sp_layout *layout)
{
	/* By sp_pack_u32_pair(name, unit name), the number of functions; unit 0 counts them all. */
	struct sp_map nr_functions = {};

	sp_vec__for_each(index, &layout->function_order) {
		const struct sp_function_layout *function = &layout->functions[*index];

		sp_layout__for_each_name(name, layout, function) {
			++*sp_map__findnew(&nr_functions, sp_pack_u32_pair(*name, 0));
			if (function->unit_name)
				++*sp_map__findnew(&nr_functions,
						   sp_pack_u32_pair(*name, function->unit_name));
		}
	}
	sp_vec__for_each(index, &layout->function_order) {
		struct sp_function_layout *function = &layout->functions[*index];

		sp_layout__for_each_name(name, layout, function) {
			u64 key = sp_pack_u32_pair(*name, function->unit_name);

			function->is_ambiguous |= sp_map__get(&nr_functions, key) > 1;
		}
	}
	sp_map__exit(&nr_functions);
}

int sp_layout__name_functions(struct sp_layout *layout, const struct sp_image *symbol_file,
			      const struct sp_image *dwarf_file)
{
	struct sp_unit_queries queries = {};
	struct sp_symbols symbols;
	int err;

	sp_symbols__init(&symbols, symbol_file);
	add_symbol_names(layout, &symbols, &queries);
	sp_symbols__exit(&symbols);

	err = sp_unit_queries__resolve(&queries, dwarf_file, &layout->strings);
	sp_vec__for_each(index, &layout->function_order) {
		u32 entry = layout->map.functions.v[*index].entry;
		const struct sp_unit_query *query = sp_vec__find_le(&queries, pc, entry);

		if (query && query->pc == entry)
			layout->functions[*index].unit_name =
				normalize_unit_name(&layout->strings, query->name);
	}
	mark_ambiguous_functions(layout);
	sp_vec__free(&queries);
	return err;
}
