// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/folded.h"

#include "util/sprofgen/binary/suffixes.h"

static u32 intern_source_name(struct sp_string_pool *names, const char *name)
{
	return sp_string_pool__intern_bytes(names, name, sp_name__source_len(name));
}

/*
 * Maps the start and name of each alias to 1 + the index of its DIE. Every unit that has a
 * discarded copy of an inline function has a DIE for it, but only one also has its lines.
 */
static void index_dies(struct sp_map *index, const struct sp_dwarf *dwarf,
		       struct sp_string_pool *names)
{
	sp_vec__for_each(die, &dwarf->alias_dies) {
		const char *name =
			sp_string_pool__get(names, dwarf->alias_scopes.v[die->first_scope].name);
		u64 *best = sp_map__findnew(
			index, sp_pack_u32_pair(die->start, intern_source_name(names, name)));

		if (!*best || die->line_distance < dwarf->alias_dies.v[*best - 1].line_distance)
			*best = die - dwarf->alias_dies.v + 1;
	}
}

static u32 find_kept_scope(const struct sp_dwarf *dwarf, const struct sp_alias_die *die)
{
	const struct sp_dwarf_range *range = sp_vec__find_le(&dwarf->ranges, start, die->start);
	u32 end;

	if (!range || range->start != die->start)
		return 0;
	end = range->scope + die->nr_scopes;
	if (end > dwarf->scopes.nr || (end < dwarf->scopes.nr && dwarf->scopes.v[end].parent))
		return 0;
	for (u32 i = 1; i < die->nr_scopes; i++) {
		if (dwarf->scopes.v[range->scope + i].parent !=
		    range->scope + dwarf->alias_scopes.v[die->first_scope + i].parent)
			return 0;
	}
	return range->scope;
}

void sp_folds__init(struct sp_folds *folds, const struct sp_aliases *aliases,
		    const struct sp_functions *functions, const struct sp_dwarf *dwarf,
		    const struct sp_probes *probes, struct sp_string_pool *names)
{
	struct sp_map dies = {}, probe_roots = {};

	*folds = (struct sp_folds){};
	if (!aliases->starts.nr)
		return;
	index_dies(&dies, dwarf, names);
	for (size_t i = 1; probes && i < probes->nodes.nr; i++) {
		const struct sp_probe_node *node = &probes->nodes.v[i];

		if (node->is_own_function)
			*sp_map__findnew(&probe_roots, sp_pack_u32_pair(node->start, node->name)) =
				true;
	}
	sp_vec__for_each(symbol, &aliases->symbols->all) {
		struct sp_fold fold = { .symbol = symbol };
		u64 key, die, checksum;

		if (!sp_map__get(&aliases->starts, symbol->start) ||
		    sp_aliases__find(aliases, symbol->name) != symbol)
			continue;
		fold.kept_name = sp_functions__find_callee(functions, symbol->start);
		fold.name = intern_source_name(names, symbol->name);
		if (!fold.kept_name ||
		    fold.name ==
			    intern_source_name(names, sp_string_pool__get(names, fold.kept_name)))
			continue;
		key = sp_pack_u32_pair(symbol->start, fold.name);
		die = sp_map__get(&dies, key);
		if (die) {
			fold.die = &dwarf->alias_dies.v[die - 1];
			fold.kept_scope = find_kept_scope(dwarf, fold.die);
		}
		if (probes ? !sp_probes__find_checksum(probes,
						       sp_string_pool__get_guid(names, fold.name),
						       &checksum) :
			     !die || !fold.die->nr_rows)
			continue;
		*sp_map__findnew(&folds->names, fold.name) = true;
		*sp_map__findnew(&folds->names, fold.kept_name) = true;
		if (!sp_map__get(&probe_roots, key))
			sp_vec__push(&folds->all, fold);
	}
	sp_map__exit(&dies);
	sp_map__exit(&probe_roots);
}

void sp_folds__exit(struct sp_folds *folds)
{
	sp_vec__free(&folds->all);
	sp_map__exit(&folds->names);
}
