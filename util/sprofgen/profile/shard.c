// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/profile/shard.h"

#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/base/worker-pool.h"

#define NODES_PER_TASK 65536

struct sp_profile *sp_profile__new_shard(const struct sp_profile *profile)
{
	struct sp_profile *shard = sp_new_array(shard, 1);

	sp_profile__init(shard, profile->names);
	shard->has_contexts = profile->has_contexts;
	shard->zero_sets = profile->zero_sets;
	for (u32 id = 1; id < profile->locations.nr; id++) {
		const struct sp_line_location *location = &profile->locations.v[id];

		sp_profile__findnew_location(shard, location->line, location->discriminator,
					     location->callee);
	}
	return shard;
}

struct shard_merge {
	struct sp_profile *shard;
	struct sp_node *nodes;  /* the destination, by id in the shard */
	u32 *locations; /* the new ids, by id in the shard */
	u32 id_offset;
};

static void move_nodes(void *arg, size_t task, unsigned int worker __maybe_unused)
{
	const struct shard_merge *shard_merge = arg;
	struct sp_node *from = shard_merge->shard->nodes.v;
	size_t first = task * NODES_PER_TASK;
	size_t end = min(first + NODES_PER_TASK, shard_merge->shard->nodes.nr);

	for (size_t id = first ?: 1; id < end; id++) {
		struct sp_node node = from[id];
		DECLARE_VEC(struct sp_record) records = { node.records, node.nr, 0 };
		bool is_renumbered = false;

		node.parent += node.parent ? shard_merge->id_offset : 0;
		node.location = shard_merge->locations[node.location];
		sp_vec__for_each(record, &records) {
			is_renumbered |= record->location !=
					 shard_merge->locations[record->location];
			record->location = shard_merge->locations[record->location];
			record->child += record->child ? shard_merge->id_offset : 0;
		}
		if (is_renumbered)
			sp_vec__sort_by(&records, location);
		shard_merge->nodes[id] = node;
	}
	sp_release_pages(from + first, (end - first) * sizeof(*from));
}

void sp_profile__merge_shard(struct sp_profile *profile, struct sp_profile *shard,
			     unsigned int jobs)
{
	struct shard_merge shard_merge = {
		.shard = shard,
		.locations = sp_calloc(shard->locations.nr, sizeof(u32)),
		.id_offset = profile->nodes.nr - 1,
	};

	for (u32 id = 1; id < shard->locations.nr; id++) {
		const struct sp_line_location *location = &shard->locations.v[id];

		shard_merge.locations[id] = sp_profile__findnew_location(
			profile, location->line, location->discriminator, location->callee);
	}
	shard_merge.nodes = sp_vec__extend(&profile->nodes, shard->nodes.nr - 1) - 1;
	sp_worker_pool__run(jobs, DIV_ROUND_UP(shard->nodes.nr, NODES_PER_TASK), move_nodes,
			    &shard_merge);
	sp_vec__for_each(root, &shard->roots) {
		if (*root)
			sp_profile__add_root(profile, *root + shard_merge.id_offset);
	}
	sp_arena__take_blocks(&profile->arena, &shard->arena);
	memset(&shard->zero_sets, 0, sizeof(shard->zero_sets));
	sp_profile__exit(shard);
	free(shard_merge.locations);
	free(shard);
}
