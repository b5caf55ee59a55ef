// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/profile/merge.h"

struct merger {
	struct sp_profile *to;
	const struct sp_profile *from;
	u64 weight;
	const u32 *name_map;
	u32 *location_map; /* by location id in @from: the id in @to, or 0 if not yet known */
	struct sp_records records;
	struct sp_merge_conflicts *conflicts;
};

static u32 map_location(struct merger *merger, u32 id)
{
	const struct sp_line_location *location = &merger->from->locations.v[id];

	if (!merger->location_map[id])
		merger->location_map[id] = sp_profile__findnew_location(
			merger->to, location->line, location->discriminator,
			merger->name_map[location->callee]);
	return merger->location_map[id];
}

/* Returns false, and records the conflict, if both nodes have checksums that differ. */
static bool merge_checksum(struct merger *merger, u32 to, u32 from)
{
	struct sp_merge_conflicts *conflicts = merger->conflicts;
	u64 checksum = sp_profile__get_node_checksum(merger->from, from), samples;
	u64 old_checksum = sp_profile__get_node_checksum(merger->to, to);

	if (!old_checksum || !(merger->to->nodes.v[to].flags & SP_NODE_SAMPLED)) {
		*sp_vec__get_or_grow(&merger->to->node_checksums, to) = checksum;
		return true;
	}
	if (checksum == old_checksum)
		return true;
	samples = sp_sat_mul(merger->from->nodes.v[from].total_samples, merger->weight);
	conflicts->nr_instances++;
	sp_sat_add_to(&conflicts->samples, samples);
	if (samples >= conflicts->hottest_samples) {
		conflicts->hottest_name = sp_profile__get_name(merger->to, to);
		conflicts->hottest_samples = samples;
	}
	return false;
}

static void merge_node(struct merger *merger, u32 to, u32 from)
{
	const struct sp_node *source = sp_profile__get_node(merger->from, from);
	struct sp_node *node = sp_profile__get_node(merger->to, to);
	bool has_counts = source->flags & SP_NODE_SAMPLED;
	size_t nr_children = 0;

	if (has_counts && merger->from->by_probes && !merge_checksum(merger, to, from)) {
		/* Callees are profiles of their own, but inlinees are part of this one. */
		if (!merger->from->has_contexts)
			return;
		has_counts = false;
	}
	if (has_counts) {
		if (!(node->flags & SP_NODE_SAMPLED))
			node->flags = source->flags & (SP_NODE_ATTRIBUTES | SP_NODE_SAMPLED);
		sp_sat_add_to(&node->total_samples,
			      sp_sat_mul(source->total_samples, merger->weight));
		sp_sat_add_to(&node->head_samples,
			      sp_sat_mul(source->head_samples, merger->weight));
	}

	/* This also creates the records of the children, so that none is inserted singly. */
	merger->records.nr = 0;
	sp_node__for_each_record(record, source) {
		bool has_count = has_counts && record->has_count;

		if (record->child)
			nr_children++;
		sp_vec__push(
			&merger->records,
			{
				.location = map_location(merger, record->location),
				.has_count = has_count,
				.count = has_count ? sp_sat_mul(record->count, merger->weight) : 0,
			});
	}
	sp_profile__add_records(merger->to, to, merger->records);
	for (const struct sp_record *record = source->records; nr_children; record++) {
		if (!record->child)
			continue;
		merge_node(merger,
			   sp_profile__findnew_child(merger->to, to,
						     merger->location_map[record->location]),
			   record->child);
		nr_children--;
	}
}

void sp_profile__merge_renamed(struct sp_profile *to, const struct sp_profile *from, u64 weight,
			       const u32 *name_map, struct sp_merge_conflicts *conflicts)
{
	struct merger merger = {
		.to = to,
		.from = from,
		.weight = weight,
		.name_map = name_map,
		.location_map = sp_calloc(from->locations.nr, sizeof(u32)),
		.conflicts = conflicts,
	};

	to->by_probes = from->by_probes;
	to->has_contexts = from->has_contexts;
	to->flow_sensitive |= from->flow_sensitive;
	to->preinlined |= from->preinlined;
	to->has_merged_bases |= from->has_merged_bases;
	sp_vec__for_each(name, &from->symbol_list)
		sp_vec__push(&to->symbol_list, name_map[*name]);
	/* Mapping locations in the order of their ids keeps most records sorted. */
	for (u32 id = 1; id < from->locations.nr; id++) {
		if (!from->locations.v[id].callee)
			map_location(&merger, id);
	}
	for (u32 name = 1; name < from->roots.nr; name++) {
		if (from->roots.v[name])
			merge_node(&merger, sp_profile__findnew_root(to, name_map[name]),
				   from->roots.v[name]);
	}
	sp_vec__free(&merger.records);
	free(merger.location_map);
}

u32 *sp_map_names(struct sp_string_pool *to, const struct sp_string_pool *from)
{
	u32 *name_map = sp_new_array(name_map, sp_string_pool__id_limit(from));

	for (u32 id = 1; id < sp_string_pool__id_limit(from); id++)
		name_map[id] = sp_string_pool__intern_bytes(to, from->strings.v[id].text,
							    from->strings.v[id].len);
	return name_map;
}

void sp_profile__merge(struct sp_profile *to, const struct sp_profile *from, u64 weight,
		       struct sp_merge_conflicts *conflicts)
{
	u32 *name_map = sp_map_names(to->names, from->names);

	sp_profile__merge_renamed(to, from, weight, name_map, conflicts);
	free(name_map);
}
