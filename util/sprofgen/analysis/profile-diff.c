// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/analysis/profile-diff.h"

#include <math.h>

#include "util/sprofgen/base/sort.h"

/**
 * struct comparison - The state of comparing the counts of locations.
 * @indexes: By side.
 * @location_maps: By side and location id: the id in the old profile, or 0 for a call target.
 * @scales: By side: 1 divided by the sum of all counts.
 * @sums: By location id in the old profile: the counts of the current function.
 * @used_locations: The ids at which @sums is not zero.
 */
struct comparison {
	const struct sp_function_index *indexes[SP_NR_DIFF_SIDES];
	u32 *location_maps[SP_NR_DIFF_SIDES];
	double scales[SP_NR_DIFF_SIDES];
	struct location_sum {
		u64 counts[SP_NR_DIFF_SIDES];
	} *sums;
	DECLARE_VEC(u32) used_locations;
};

static double get_smaller_share(const struct comparison *comparison, u64 old_count, u64 new_count)
{
	return min(old_count * comparison->scales[SP_DIFF_OLD],
		   new_count * comparison->scales[SP_DIFF_NEW]);
}

static void prepare_side(struct comparison *comparison, int side)
{
	const struct sp_function_index *index = comparison->indexes[side];
	const struct sp_profile *profile = index->profile;
	u32 *location_map = sp_new_array(location_map, profile->locations.nr);
	double total = 0;

	for (u32 id = 1; id < profile->locations.nr; id++) {
		struct sp_line_location location = profile->locations.v[id];

		if (!location.callee)
			location_map[id] = sp_profile__findnew_location(
				comparison->indexes[SP_DIFF_OLD]->profile, location.line,
				location.discriminator, 0);
	}
	for (u32 id = 1; id < profile->nodes.nr; id++) {
		u64 sum = 0;

		if (!sp_function_index__has_node(index, id))
			continue;
		sp_node__for_each_record(record, sp_profile__get_node(profile, id))
			sp_sat_add_to(&sum, location_map[record->location] ? record->count : 0);
		total += sum;
	}
	comparison->location_maps[side] = location_map;
	comparison->scales[side] = total ? 1 / total : 0;
}

static void add_counts(struct comparison *comparison, int side, u32 name)
{
	const struct sp_function_index *index = comparison->indexes[side];

	sp_function_index__for_each_instance(node, index, name) {
		sp_node__prefetch(sp_profile__get_node(index->profile, index->next_instance[node]));
		sp_node__for_each_record(record, sp_profile__get_node(index->profile, node)) {
			u32 location = comparison->location_maps[side][record->location];
			u64 *counts = comparison->sums[location].counts;

			if (!location || !record->count)
				continue;
			if (!(counts[SP_DIFF_OLD] | counts[SP_DIFF_NEW]))
				sp_vec__push(&comparison->used_locations, location);
			sp_sat_add_to(&counts[side], record->count);
		}
	}
}

static double compute_function_overlap(struct comparison *comparison, u32 old_name, u32 new_name)
{
	double overlap = 0;

	add_counts(comparison, SP_DIFF_OLD, old_name);
	add_counts(comparison, SP_DIFF_NEW, new_name);
	sp_vec__for_each(location, &comparison->used_locations) {
		struct location_sum *sum = &comparison->sums[*location];

		overlap += get_smaller_share(comparison, sum->counts[SP_DIFF_OLD],
					     sum->counts[SP_DIFF_NEW]);
		*sum = (struct location_sum){};
	}
	comparison->used_locations.nr = 0;
	return overlap;
}

/* Returns the overlap of two instances and of the descendants that they have in common. */
static double compute_tree_overlap(const struct comparison *comparison, const u32 *name_map,
				   u32 old_node, u32 new_node)
{
	struct sp_profile *old_profile = comparison->indexes[SP_DIFF_OLD]->profile;
	const struct sp_profile *new_profile = comparison->indexes[SP_DIFF_NEW]->profile;
	double overlap = 0;

	sp_node__for_each_record(record, sp_profile__get_node(new_profile, new_node)) {
		u32 location = comparison->location_maps[SP_DIFF_NEW][record->location];
		u32 child = sp_record__get_counted_child(record, new_profile);
		const struct sp_record *old_record;

		if (child) {
			const struct sp_line_location *call =
				&new_profile->locations.v[record->location];

			location = sp_profile__findnew_location(old_profile, call->line,
								call->discriminator,
								name_map[call->callee]);
		} else if (!location || !record->count) {
			continue;
		}
		old_record =
			sp_node__find_record(sp_profile__get_node(old_profile, old_node), location);
		if (old_record && !child)
			overlap += get_smaller_share(comparison, old_record->count, record->count);
		else if (old_record && sp_record__get_counted_child(old_record, old_profile))
			overlap += compute_tree_overlap(comparison, name_map, old_record->child,
							child);
	}
	return overlap;
}

static void compare_locations(struct sp_profile_diff *diff, struct comparison *comparison,
			      const u32 *name_map)
{
	const struct sp_profile *old_profile = comparison->indexes[SP_DIFF_OLD]->profile;
	const struct sp_profile *new_profile = comparison->indexes[SP_DIFF_NEW]->profile;

	prepare_side(comparison, SP_DIFF_OLD);
	prepare_side(comparison, SP_DIFF_NEW);
	comparison->sums = sp_new_array(comparison->sums, old_profile->locations.nr);
	for (u32 name = 1; name < comparison->indexes[SP_DIFF_NEW]->nr_names; name++) {
		u32 old_name = name_map[name];

		diff->overlap += compute_function_overlap(comparison, old_name, name);
		if (name < new_profile->roots.nr && new_profile->roots.v[name] &&
		    old_name < old_profile->roots.nr && old_profile->roots.v[old_name])
			diff->context_overlap += compute_tree_overlap(
				comparison, name_map, old_profile->roots.v[old_name],
				new_profile->roots.v[name]);
	}
	free(comparison->location_maps[SP_DIFF_OLD]);
	free(comparison->location_maps[SP_DIFF_NEW]);
	free(comparison->sums);
	sp_vec__free(&comparison->used_locations);
}

static int cmp_changes(const void *left, const void *right, void *names)
{
	const struct sp_function_diff *a = left, *b = right;

	return sp_cmp(fabs(sp_function_diff__get_change(b)),
		      fabs(sp_function_diff__get_change(a))) ?:
		       strcmp(sp_string_pool__get(names, a->name),
			      sp_string_pool__get(names, b->name));
}

static void compare_functions(struct sp_profile_diff *diff,
			      const struct sp_function_index *old_index,
			      const struct sp_function_index *new_index, const u32 *name_map)
{
	u32 *new_names = sp_new_array(new_names, old_index->nr_names);

	for (u32 name = 1; name < new_index->nr_names; name++) {
		if (new_index->functions[name].nr_instances)
			new_names[name_map[name]] = name;
	}
	for (u32 name = 1; name < old_index->nr_names; name++) {
		u64 old_samples = old_index->functions[name].samples;
		u64 new_samples = new_index->functions[new_names[name]].samples;
		double old_share = sp_function_index__get_share(old_index, old_samples);
		double new_share = sp_function_index__get_share(new_index, new_samples);

		if (!old_samples && !new_samples)
			continue;
		diff->function_overlap += min(old_share, new_share);
		sp_vec__push(&diff->functions, {
						       .name = name,
						       .samples = { old_samples, new_samples },
						       .shares = { old_share, new_share },
					       });
	}
	sp_vec__sort(&diff->functions, cmp_changes, old_index->profile->names);
	free(new_names);
}

void sp_profile_diff__init(struct sp_profile_diff *diff, const struct sp_function_index *old_index,
			   const struct sp_function_index *new_index, const u32 *name_map)
{
	struct comparison comparison = { .indexes = { old_index, new_index } };

	*diff = (struct sp_profile_diff){
		.has_comparable_locations = old_index->profile->by_probes ==
					    new_index->profile->by_probes,
	};
	compare_functions(diff, old_index, new_index, name_map);
	if (diff->has_comparable_locations)
		compare_locations(diff, &comparison, name_map);
	else
		diff->overlap = diff->function_overlap;
}

void sp_profile_diff__exit(struct sp_profile_diff *diff)
{
	sp_vec__free(&diff->functions);
}
