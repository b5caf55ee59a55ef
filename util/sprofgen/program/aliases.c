// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/aliases.h"

#include <linux/ctype.h>

#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/binary/suffixes.h"

static u64 get_name_key(const char *name)
{
	return sp_compute_guid(name, sp_name__source_len(name)) ?: 1;
}

/* Returns whether @a and @b are equal, or variants such as C1 and C2 of one constructor. */
static bool is_same_function(const char *a, const char *b)
{
	size_t len = sp_name__source_len(a), i = 0;

	if (len != sp_name__source_len(b))
		return false;
	while (i < len && a[i] == b[i])
		i++;
	return i == len || (i && !strncmp(a, "_Z", 2) && strchr("CDI", a[i - 1]) && isdigit(a[i]) &&
			    !memcmp(a + i + 1, b + i + 1, len - i - 1));
}

static void add_symbol(struct sp_aliases *aliases, const struct sp_symbol *symbol)
{
	if (!sp_name__is_callable(symbol->name))
		return;
	*sp_map__findnew(&aliases->by_name, get_name_key(symbol->name)) =
		symbol - aliases->symbols->all.v + 1;
	*sp_map__findnew(&aliases->starts, symbol->start) = true;
	*sp_map__findnew(&aliases->sizes, symbol->end - symbol->start) = true;
}

void sp_aliases__init(struct sp_aliases *aliases, const struct sp_symbols *symbols)
{
	const struct sp_symbol *all = symbols->all.v;

	*aliases = (struct sp_aliases){ .symbols = symbols };
	for (size_t first = 0, end; first < symbols->all.nr; first = end) {
		bool has_other_function = false;

		for (end = first + 1; end < symbols->all.nr && all[end].start == all[first].start;
		     end++) {
			if (all[first].selected && all[end].selected &&
			    !is_same_function(all[first].name, all[end].name))
				has_other_function = true;
		}
		for (size_t i = first; has_other_function && i < end; i++)
			add_symbol(aliases, &all[i]);
	}
}

void sp_aliases__exit(struct sp_aliases *aliases)
{
	sp_map__exit(&aliases->by_name);
	sp_map__exit(&aliases->starts);
	sp_map__exit(&aliases->sizes);
}

const struct sp_symbol *sp_aliases__find(const struct sp_aliases *aliases, const char *name)
{
	u64 index = sp_map__get(&aliases->by_name, get_name_key(name));

	return index ? &aliases->symbols->all.v[index - 1] : NULL;
}
