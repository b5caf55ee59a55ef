// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/profile/passes.h"

struct renumbering {
	struct sp_profile *profile;
	u32 *new_ids;  /* by the old id of a location */
};

/* The sort has a large stack frame, which must not be part of the recursion. */
static noinline void sort_records(struct sp_records *records)
{
	sp_vec__sort_by(records, location);
}

/* Returns whether the node @id or one of its descendants has samples. */
static bool renumber_node(const struct renumbering *renumbering, u32 id)
{
	struct sp_profile *profile = renumbering->profile;
	struct sp_node *node = sp_profile__get_node(profile, id);
	struct sp_records kept = {};

	sp_profile__expand_zero_set(profile, id);
	kept.v = node->records;
	sp_node__for_each_record(record, node) {
		if (record->child && !renumber_node(renumbering, record->child))
			record->child = 0;
		record->location = renumbering->new_ids[record->location];
		if (record->has_count || record->child)
			kept.v[kept.nr++] = *record;
	}
	sort_records(&kept);
	node->nr = kept.nr;
	node->location = renumbering->new_ids[node->location];
	return kept.nr || (node->flags & SP_NODE_SAMPLED);
}

void sp_profile__finalize(struct sp_profile *profile)
{
	struct renumbering renumbering = {
		.profile = profile,
		.new_ids = sp_calloc(profile->locations.nr, sizeof(u32)),
	};
	u32 *ranks = sp_string_pool__get_ranks(profile->names);
	DECLARE_VEC(struct {
		u64 key;
		u32 rank, id;
		struct sp_line_location value;
	}) sorted = {};

	for (u32 id = 1; id < profile->locations.nr; id++) {
		struct sp_line_location location = profile->locations.v[id];

		sp_vec__push(&sorted, { sp_line_location__key(&location), ranks[location.callee],
					id, location });
	}
	sp_vec__sort_by(&sorted, rank);
	sp_vec__sort_by(&sorted, key);
	sp_index__exit(&profile->location_index);
	profile->locations.nr = 1;
	sp_vec__for_each(old, &sorted)
		renumbering.new_ids[old->id] = sp_profile__findnew_location(
			profile, old->value.line, old->value.discriminator, old->value.callee);
	sp_vec__for_each(root, &profile->roots) {
		if (*root && !renumber_node(&renumbering, *root))
			*root = 0;
	}
	sp_vec__free(&sorted);
	free(renumbering.new_ids);
	free(ranks);
}
