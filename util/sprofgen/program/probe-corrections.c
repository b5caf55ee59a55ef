// SPDX-License-Identifier: GPL-2.0
/*
 * A probe tree names its symbol by GUID, so the trees of all definitions of a weak function appear
 * to describe the one that the linker chose. That one is identified by comparing each tree with the
 * instructions.
 */
#include "util/sprofgen/program/probe-corrections.h"

/* An upper bound on the instructions that load and compare the type hash. */
#define MAX_KCFI_CHECK_INSNS 6

/**
 * struct definition - the consecutive trees of one definition of a function
 * @symbol: the symbol that they name
 * @root: the node of the function itself, or 0
 * @ordinal: number of earlier definitions for @symbol
 * @nr_mismatches: number of probes that cannot be at their instruction
 * @nr_calls: number of call probes that are at a branch
 * @last_pc: highest pc of a probe
 * @max_index: highest index of a probe or call site in @root
 * @is_overridden: another definition matches the instructions better
 */
struct definition {
	const struct sp_symbol *symbol;
	u32 root, ordinal;
	u32 nr_mismatches, nr_calls, last_pc, max_index;
	bool is_overridden;
};

DEFINE_VEC(definitions, struct definition);

/* Returns the pc of the branch after "check; branch if equal over trap; trap" at @pc, or @pc. */
static u32 skip_kcfi_check(struct sp_insn_cache *insn_cache, u32 pc)
{
	u32 limit = insn_cache->image->pc_limit, branch = pc, trap, call;

	for (int i = 0; i < MAX_KCFI_CHECK_INSNS && branch < limit &&
			sp_insn_cache__get_kind(insn_cache, branch) == SP_INSN_PLAIN;
	     i++)
		branch = sp_insn_cache__get_next_pc(insn_cache, branch);
	if (branch == pc || branch >= limit ||
	    sp_insn_cache__get_kind(insn_cache, branch) != SP_INSN_COND)
		return pc;
	trap = sp_insn_cache__get_next_pc(insn_cache, branch);
	call = sp_insn_cache__get_target(insn_cache, branch);
	if (call <= trap || call != sp_insn_cache__get_next_pc(insn_cache, trap) ||
	    sp_insn_cache__get_kind(insn_cache, call) <= SP_INSN_COND)
		return pc;
	return call;
}

void sp_probes__skip_kcfi_checks(struct sp_probes *probes, struct sp_insn_cache *insn_cache)
{
	bool is_sorted = true;

	sp_vec__for_each(probe, &probes->by_pc) {
		u32 pc = probe->is_call ? skip_kcfi_check(insn_cache, probe->pc) : probe->pc;

		if (pc != probe->pc)
			is_sorted = false;
		probe->pc = pc;
	}
	if (!is_sorted)
		sp_vec__sort_by(&probes->by_pc, pc);
}

static u64 get_root_key(const struct sp_probe_node *root)
{
	return sp_pack_u32_pair(root->start, root->name);
}

/* Counts the trees of each function in @nr_trees. Returns whether one has more than one. */
static bool count_trees(const struct sp_probes *probes, struct sp_map *nr_trees)
{
	bool has_duplicates = false;

	sp_vec__for_each(node, &probes->nodes) {
		if (node->is_own_function && ++*sp_map__findnew(nr_trees, get_root_key(node)) > 1)
			has_duplicates = true;
	}
	return has_duplicates;
}

/* Groups the trees into @definitions. Returns the index of each node's; the caller frees it. */
static u32 *find_definitions(struct definitions *definitions, const struct sp_probes *probes,
			     const struct sp_symbols *symbols)
{
	u32 *indexes = sp_new_array(indexes, probes->nodes.nr);
	struct definition *last = NULL;

	for (u32 id = 1; id < probes->nodes.nr; id++) {
		const struct sp_probe_node *node = &probes->nodes.v[id];

		if (!last || (!node->parent && (node->start != last->symbol->start ||
						(node->is_own_function && last->root)))) {
			last = sp_vec__extend(definitions, 1);
			*last = (struct definition){ .symbol = sp_symbols__find(symbols,
										node->start) };
		}
		if (node->is_own_function)
			last->root = id;
		if (node->parent && node->parent == last->root)
			last->max_index = max(last->max_index, node->callsite_index);
		indexes[id] = definitions->nr - 1;
	}
	return indexes;
}

static void add_probe(struct definition *definition, const struct sp_probe *probe,
		      struct sp_insn_cache *insn_cache)
{
	const struct sp_symbol *symbol = definition->symbol;

	if (probe->node == definition->root)
		definition->max_index = max(definition->max_index, probe->index);
	/* The probe of an empty last block is at the end of the function. */
	if (probe->pc == symbol->end && !probe->is_call)
		return;
	if (probe->pc < symbol->start || probe->pc >= symbol->end ||
	    !sp_insn_cache__get_size(insn_cache, probe->pc) ||
	    (probe->is_call && sp_insn_cache__get_kind(insn_cache, probe->pc) == SP_INSN_PLAIN)) {
		definition->nr_mismatches++;
		return;
	}
	if (probe->is_call)
		definition->nr_calls++;
	definition->last_pc = max(definition->last_pc, probe->pc);
}

/* A short definition can match by chance, so prefer the one that explains more of the code. */
static bool is_better_match(const struct definition *a, const struct definition *b)
{
	if (a->nr_mismatches != b->nr_mismatches)
		return a->nr_mismatches < b->nr_mismatches;
	if (a->nr_calls != b->nr_calls)
		return a->nr_calls > b->nr_calls;
	return a->last_pc > b->last_pc;
}

static void mark_overridden(struct definitions *definitions, const struct sp_probes *probes)
{
	struct sp_map best_indexes = {}, ordinals = {};

	sp_vec__for_each(definition, definitions) {
		u64 key = get_root_key(&probes->nodes.v[definition->root]), *best;

		if (!definition->root)
			continue;
		definition->ordinal = (*sp_map__findnew(&ordinals, key))++;
		best = sp_map__findnew(&best_indexes, key);
		/* Of several weak definitions, the linker chooses the first. */
		if (*best && (definition->symbol->is_weak ||
			      !is_better_match(definition, &definitions->v[*best - 1]))) {
			definition->is_overridden = true;
			continue;
		}
		if (*best)
			definitions->v[*best - 1].is_overridden = true;
		*best = definition - definitions->v + 1;
	}
	sp_map__exit(&best_indexes);
	sp_map__exit(&ordinals);
}

/* A checksum has the number of calls from bit 48, and 4 times the number of edges from bit 32. */
static u32 get_max_probe_index(u64 checksum)
{
	return (checksum >> 48 & 0xfff) + (checksum >> 32 & 0xffff) / 4 + 1;
}

/*
 * Descriptors are in the order of their trees. If --gc-sections removed some trees, returns the
 * checksum of the smallest control-flow graph that has room for the probes of @definition.
 */
static u64 select_checksum(const struct sp_probes *probes, const struct definition *definition,
			   u64 guid, u32 nr_trees)
{
	u64 by_size = probes->nodes.v[definition->root].checksum, by_order = by_size;
	size_t index = sp_vec__lower_bound(&probes->conflicting_descriptors, guid, guid);
	u32 nr_descriptors = 1;

	for (; index < probes->conflicting_descriptors.nr &&
	       probes->conflicting_descriptors.v[index].guid == guid;
	     index++) {
		u64 checksum = probes->conflicting_descriptors.v[index].checksum;
		u32 size = get_max_probe_index(checksum), best_size = get_max_probe_index(by_size);

		if (nr_descriptors++ == definition->ordinal)
			by_order = checksum;
		if (size >= definition->max_index &&
		    (best_size < definition->max_index || size < best_size))
			by_size = checksum;
	}
	return nr_descriptors == nr_trees ? by_order : by_size;
}

static void set_checksums(struct sp_probes *probes, const struct definitions *definitions,
			  const struct sp_map *nr_trees, struct sp_string_pool *names)
{
	struct sp_map checksums = {};

	sp_vec__sort_by(&probes->conflicting_descriptors, guid);
	sp_vec__for_each(definition, definitions) {
		const struct sp_probe_node *root = &probes->nodes.v[definition->root];

		if (definition->root && !definition->is_overridden && !definition->symbol->is_weak)
			*sp_map__findnew(&checksums, root->name) = select_checksum(
				probes, definition, sp_string_pool__get_guid(names, root->name),
				sp_map__get(nr_trees, get_root_key(root)));
	}
	sp_vec__for_each(node, &probes->nodes)
		node->checksum = sp_map__get(&checksums, node->name) ?: node->checksum;
	sp_map__exit(&checksums);
}

static void remove_overridden_nodes(struct sp_probes *probes, const struct definitions *definitions,
				    const u32 *indexes)
{
	u32 *new_ids = sp_new_array(new_ids, probes->nodes.nr);
	size_t nr_nodes = 1, nr_probes = 0;

	for (u32 id = 1; id < probes->nodes.nr; id++) {
		struct sp_probe_node node = probes->nodes.v[id];

		if (definitions->v[indexes[id]].is_overridden)
			continue;
		node.parent = new_ids[node.parent];
		new_ids[id] = nr_nodes;
		probes->nodes.v[nr_nodes++] = node;
	}
	sp_vec__for_each(probe, &probes->by_pc) {
		probe->node = new_ids[probe->node];
		if (probe->node)
			probes->by_pc.v[nr_probes++] = *probe;
	}
	probes->nodes.nr = nr_nodes;
	probes->by_pc.nr = nr_probes;
	free(new_ids);
}

void sp_probes__remove_overridden(struct sp_probes *probes, struct sp_insn_cache *insn_cache,
				  const struct sp_symbols *symbols, struct sp_string_pool *names)
{
	struct definitions definitions = {};
	struct sp_map nr_trees = {};

	if (count_trees(probes, &nr_trees) || probes->conflicting_descriptors.nr) {
		u32 *indexes = find_definitions(&definitions, probes, symbols);

		sp_vec__for_each(probe, &probes->by_pc)
			add_probe(&definitions.v[indexes[probe->node]], probe, insn_cache);
		mark_overridden(&definitions, probes);
		set_checksums(probes, &definitions, &nr_trees, names);
		remove_overridden_nodes(probes, &definitions, indexes);
		free(indexes);
	}
	sp_vec__free(&definitions);
	sp_map__exit(&nr_trees);
}
