// SPDX-License-Identifier: GPL-2.0
/*
 * By probe, a folded function gets a copy of the kept function's profile. By line, the two can
 * have different lines, so its counts are computed from its own line table.
 */
#include "util/sprofgen/gen/folded-profiles.h"

#include "util/sprofgen/program/discriminator.h"

/**
 * struct builder - state for adding the profiles of folded functions
 * @profile: the profile to add to
 * @program: the binary
 * @counts: its counts
 * @fold: the current function
 * @inlinee_names: by probe, the name of an inlinee of the kept function to that of @fold
 * @nodes: by line, the node of each scope of @fold
 * @weights: by line, the execution weight of each byte of code from @weights_start
 * @weights_start: start of the function that @weights describes, or SP_PC_NONE
 */
struct builder {
	struct sp_profile *profile;
	struct sp_program *program;
	const struct sp_counts *counts;
	const struct sp_fold *fold;
	struct sp_map inlinee_names;
	DECLARE_VEC(u32) nodes;
	DECLARE_VEC(u64) weights;
	u32 weights_start;
};

static const struct sp_scope *get_alias_scope(const struct builder *builder, u32 index)
{
	return &builder->program->dwarf.alias_scopes.v[builder->fold->die->first_scope + index];
}

static u32 findnew_inlinee(struct sp_profile *profile, u32 parent, u32 location)
{
	u32 node = sp_profile__findnew_child(profile, parent, location);

	profile->nodes.v[node].flags |= SP_NODE_SAMPLED;
	if (profile->has_contexts)
		profile->nodes.v[node].flags |= SP_NODE_WAS_INLINED;
	return node;
}

/* Sets the checksum of the function @name in the profile. Returns false if it has no descriptor. */
static bool add_checksum(struct builder *builder, u32 name)
{
	u64 guid = sp_string_pool__get_guid(&builder->program->names, name), checksum;

	if (*sp_vec__get_or_grow(&builder->profile->checksums, name))
		return true;
	if (!sp_probes__find_checksum(&builder->program->probes, guid, &checksum))
		return false;
	builder->profile->checksums.v[name] = checksum;
	return true;
}

static void copy_entry_probe(struct sp_profile *profile, u32 to, const struct sp_node *from)
{
	u32 location = sp_profile__findnew_location(profile, SP_PROBE_ENTRY, 0, 0);
	const struct sp_record *entry = sp_node__find_record(from, location);
	u64 count = entry ? entry->count : 0;

	sp_profile__add_count(profile, to, location, count);
	sp_sat_add_to(&profile->nodes.v[to].head_samples, count);
	/* The compiler compares totals with its hotness threshold, so keep that of all the code. */
	sp_sat_add_to(&profile->nodes.v[to].total_samples, from->total_samples);
}

static void copy_probe_counts(struct builder *builder, u32 to, u32 from)
{
	struct sp_profile *profile = builder->profile;
	/* By value, since adding a node moves all nodes. */
	const struct sp_node source = profile->nodes.v[from];

	/* If the control-flow graphs differed before optimization, only the entries correspond. */
	if (sp_profile__get_node_checksum(profile, to) !=
	    sp_profile__get_node_checksum(profile, from)) {
		copy_entry_probe(profile, to, &source);
		return;
	}
	sp_profile__add_samples(profile, to, &source);
	sp_node__for_each_record(record, &source) {
		u32 name = profile->locations.v[record->location].callee, child;

		if (!record->child)
			continue;
		name = sp_map__get(&builder->inlinee_names, name) ?: name;
		if (!add_checksum(builder, name))
			continue;
		child = findnew_inlinee(
			profile, to, sp_profile__findnew_callsite(profile, record->location, name));
		profile->nodes.v[child].flags |= profile->nodes.v[record->child].flags;
		copy_probe_counts(builder, child, record->child);
	}
}

/* Instances of a template inline instances of other templates, which have other names too. */
static void count_by_probe(struct builder *builder, u32 root, u32 kept_root)
{
	const struct sp_fold *fold = builder->fold;

	for (u32 i = 1; fold->kept_scope && i < fold->die->nr_scopes; i++) {
		u32 kept_name = builder->program->dwarf.scopes.v[fold->kept_scope + i].name;

		*sp_map__findnew(&builder->inlinee_names, kept_name) =
			get_alias_scope(builder, i)->name;
	}
	add_checksum(builder, fold->name);
	copy_probe_counts(builder, root, kept_root);
	sp_map__exit(&builder->inlinee_names);
}

static size_t find_first_range(const struct builder *builder)
{
	return sp_vec__lower_bound(&builder->counts->ranges, from, builder->fold->symbol->start);
}

static void compute_weights(struct builder *builder)
{
	const struct sp_branch_ranges *ranges = &builder->counts->ranges;
	const struct sp_symbol *symbol = builder->fold->symbol;
	u32 size = symbol->end - symbol->start;

	if (builder->weights_start == symbol->start && builder->weights.nr == size)
		return;
	builder->weights_start = symbol->start;
	builder->weights.nr = 0;
	sp_vec__get_or_grow(&builder->weights, size - 1);
	for (size_t i = find_first_range(builder);
	     i < ranges->nr && ranges->v[i].from < symbol->end; i++) {
		const struct sp_branch_range *range = &ranges->v[i];

		if (!(range->flags & SP_RANGE_VALID))
			continue;
		for (u32 pc = max(range->start, symbol->start); pc <= range->from; pc++)
			sp_sat_add_to(&builder->weights.v[pc - symbol->start], range->weight);
	}
}

static u32 findnew_line_location(struct builder *builder, u32 scope,
				 const struct sp_source_location *source, u32 callee)
{
	struct sp_line_location location = sp_scope__get_line_location(
		get_alias_scope(builder, scope), source, !builder->profile->flow_sensitive);

	return sp_profile__findnew_location(builder->profile, location.line, location.discriminator,
					    callee);
}

/* Returns the index of the scope of the current function at @pc, and sets @source. */
static u32 locate_insn(const struct builder *builder, u32 pc, struct sp_source_location *source)
{
	const struct sp_dwarf *dwarf = &builder->program->dwarf;
	const struct sp_fold *fold = builder->fold;
	DECLARE_VEC(struct sp_line_row) rows = {
		.v = dwarf->alias_rows.v + fold->die->first_row,
		.nr = fold->die->nr_rows,
	};
	const struct sp_line_row *row = sp_vec__find_le(&rows, pc, pc);
	u32 scope = sp_dwarf__find_scope(dwarf, pc) - fold->kept_scope;

	*source = row ? row->source : (struct sp_source_location){};
	return fold->kept_scope && scope < fold->die->nr_scopes ? scope : 0;
}

static void count_insn(struct builder *builder, u32 pc, u32 size)
{
	u64 count = sp_counts__weight_to_samples(builder->counts,
						 builder->weights.v[pc - builder->weights_start]);
	/* Totals are weighted as in by-line.c. */
	u64 total = sp_sat_mul(count, builder->counts->has_contexts ? 1 : size);
	struct sp_profile *profile = builder->profile;
	struct sp_source_location source;
	u32 scope = locate_insn(builder, pc, &source), node = builder->nodes.v[scope];
	struct sp_record *record = sp_profile__findnew_record(
		profile, node, findnew_line_location(builder, scope, &source, 0));

	if (!profile->flow_sensitive)
		count = sp_sat_mul(count, sp_discriminator__get_factor(source.discriminator));
	record->count = max(record->count, count);
	record->has_count = true;
	for (; node; node = profile->has_contexts ? 0 : profile->nodes.v[node].parent)
		sp_sat_add_to(&profile->nodes.v[node].total_samples, total);
}

static void count_calls(struct builder *builder)
{
	const struct sp_branch_ranges *ranges = &builder->counts->ranges;

	for (size_t i = find_first_range(builder);
	     i < ranges->nr && ranges->v[i].from < builder->fold->symbol->end; i++) {
		u32 callee =
			sp_functions__find_callee(&builder->program->functions, ranges->v[i].to);
		struct sp_source_location source;
		u32 scope;

		if (!callee)
			continue;
		scope = locate_insn(builder, ranges->v[i].from, &source);
		sp_profile__add_count(builder->profile, builder->nodes.v[scope],
				      findnew_line_location(builder, scope, &source, callee),
				      sp_counts__weight_to_samples(builder->counts,
								   ranges->v[i].weight));
	}
}

static void count_by_line(struct builder *builder, u32 root, u32 kept_root)
{
	struct sp_insn_cache *insn_cache = builder->program->insn_cache;
	struct sp_profile *profile = builder->profile;
	const struct sp_fold *fold = builder->fold;

	builder->nodes.nr = 0;
	sp_vec__push(&builder->nodes, root);
	for (u32 i = 1; fold->kept_scope && i < fold->die->nr_scopes; i++) {
		const struct sp_scope *scope = get_alias_scope(builder, i);
		u32 location =
			findnew_line_location(builder, scope->parent, &scope->call, scope->name);

		sp_vec__push(&builder->nodes,
			     findnew_inlinee(profile, builder->nodes.v[scope->parent], location));
	}
	sp_sat_add_to(&profile->nodes.v[root].head_samples,
		      profile->nodes.v[kept_root].head_samples);
	compute_weights(builder);
	for (u32 pc = fold->symbol->start; pc < fold->symbol->end;
	     pc = sp_insn_cache__get_next_pc(insn_cache, pc)) {
		if (sp_insn_cache__get_size(insn_cache, pc))
			count_insn(builder, pc, sp_insn_cache__get_size(insn_cache, pc));
	}
	count_calls(builder);
}

void sp_add_folded_profiles(struct sp_profile *profile, struct sp_program *program,
			    const struct sp_counts *counts)
{
	struct builder builder = { .profile = profile, .program = program, .counts = counts };

	sp_vec__for_each(fold, &program->folds.all) {
		u32 kept_root = *sp_vec__get_or_grow(&profile->roots, fold->kept_name), root;

		if (!kept_root)
			continue;
		root = sp_profile__new_root(profile, fold->name);
		profile->nodes.v[root].flags |= SP_NODE_SAMPLED;
		/* Many copies of a hot function must not raise the summary's hotness threshold. */
		if (!*sp_vec__get_or_grow(&profile->roots, fold->name)) {
			profile->nodes.v[root].flags |= SP_NODE_DUPLICATED;
			profile->has_merged_bases = true;
		}
		builder.fold = fold;
		if (profile->by_probes)
			count_by_probe(&builder, root, kept_root);
		else
			count_by_line(&builder, root, kept_root);
		sp_profile__add_root(profile, root);
	}
	sp_vec__free(&builder.nodes);
	sp_vec__free(&builder.weights);
}
