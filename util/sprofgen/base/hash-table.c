// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/hash-table.h"

#include "util/sprofgen/base/sort.h"

#define INITIAL_SIZE 16

void sp_map__grow(struct sp_map *map)
{
	struct sp_map old = *map;

	map->size = 2 * old.size ?: INITIAL_SIZE;
	map->slots = sp_calloc_table(map->size, sizeof(*map->slots));
	map->limit = sp_table__get_max_load(map->size);
	sp_map__for_each(entry, &old)
		*sp_map__find_slot(map, entry->key) = *entry;
	free(old.slots);
}

void sp_map__exit(struct sp_map *map)
{
	free(map->slots);
	memset(map, 0, sizeof(*map));
}

struct sp_entries sp_map__get_sorted(const struct sp_map *map)
{
	struct sp_entries entries = {};

	sp_map__for_each(entry, map)
		sp_vec__push(&entries, *entry);
	sp_vec__sort_by(&entries, key);
	return entries;
}

void sp_index__grow(struct sp_index *index)
{
	struct sp_index old = *index;
	/* Beyond 2^31 slots, request SIZE_MAX so that the process exits as out of memory. */
	size_t size = old.size >> 31 ? SIZE_MAX : 2 * old.size ?: INITIAL_SIZE;

	index->slots = sp_calloc_table(size, sizeof(*index->slots));
	index->size = size;
	index->limit = sp_table__get_max_load(size);
	for (u32 from = 0; from < old.size; from++) {
		u32 to = old.slots[from].hash;

		if (!old.slots[from].id)
			continue;
		while (index->slots[to & (size - 1)].id)
			to++;
		index->slots[to & (size - 1)] = old.slots[from];
	}
	free(old.slots);
}

void sp_index__exit(struct sp_index *index)
{
	free(index->slots);
	memset(index, 0, sizeof(*index));
}
