/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Open-addressing hash tables. Every branch of a recording passes through them, so lookups are
 * inline and need no callback or allocation, unlike those of util/hashmap.h. A zero-initialized
 * table is empty.
 */
#ifndef __SPROFGEN_BASE_HASH_TABLE_H
#define __SPROFGEN_BASE_HASH_TABLE_H

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/base/mem.h"

static inline u32 sp_hash(u64 key)
{
	__uint128_t product = (__uint128_t)key * 0x9e3779b97f4a7c15ULL;

	return (u64)product >> 32 ^ (u64)(product >> 64);
}

static inline u64 sp_pack_u32_pair(u32 first, u32 second)
{
	return (u64)first << 32 | second;
}

static inline u32 sp_u32_pair__first(u64 pair)
{
	return pair >> 32;
}

static inline u32 sp_u32_pair__second(u64 pair)
{
	return pair;
}

/* A table with at most this many entries stays in the cache, and needs no prefetching. */
#define SP_CACHED_ENTRIES 16384

/*
 * Returns the number of entries at which a table of @size slots grows. A collision costs a
 * mispredicted branch, which is more than the rest of a lookup that hits the cache, so small tables
 * stay sparse.
 */
static inline size_t sp_table__get_max_load(size_t size)
{
	return size <= (1 << 16) ? size / 8 : size <= (1 << 19) ? size / 3 : size / 4 * 3;
}

/**
 * struct sp_map - A map from nonzero 64-bit keys to 64-bit values.
 * @slots: The table. A slot with key 0 is free.
 * @nr: The number of entries.
 * @limit: The value of @nr at which the table grows.
 * @size: The number of slots: 0 or a power of two.
 */
struct sp_map {
	struct sp_entry {
		u64 key, value;
	} *slots;
	size_t nr, limit, size;
};

void sp_map__grow(struct sp_map *map);
void sp_map__exit(struct sp_map *map);

static inline struct sp_entry *sp_map__find_slot(const struct sp_map *map, u64 key)
{
	size_t mask = map->size - 1, i = sp_hash(key) & mask;

	while (map->slots[i].key != key && map->slots[i].key)
		i = (i + 1) & mask;
	return &map->slots[i];
}

/* Returns the value of @key, or 0 if it is absent. */
static inline u64 sp_map__get(const struct sp_map *map, u64 key)
{
	return map->size ? sp_map__find_slot(map, key)->value : 0;
}

/* Returns the value of @key, inserted as 0 if absent. The pointer is valid until the next call. */
static inline u64 *sp_map__findnew(struct sp_map *map, u64 key)
{
	struct sp_entry *slot;

	if (unlikely(map->nr >= map->limit))
		sp_map__grow(map);
	slot = sp_map__find_slot(map, key);
	if (!slot->key) {
		slot->key = key;
		map->nr++;
	}
	return &slot->value;
}

/* GCC removes calls of a function that only prefetches, so such functions are __always_inline. */
static __always_inline void sp_map__prefetch(const struct sp_map *map, u64 key)
{
	if (map->size)
		__builtin_prefetch(&map->slots[sp_hash(key) & (map->size - 1)], 1);
}

/* Returns the first entry in slot @i or later, or NULL. */
static inline struct sp_entry *sp_map__next(const struct sp_map *map, size_t i)
{
	while (i < map->size && !map->slots[i].key)
		i++;
	return i < map->size ? &map->slots[i] : NULL;
}

#define sp_map__for_each(pos, map)                        \
	for (__auto_type pos = sp_map__next(map, 0); pos; \
	     pos = sp_map__next(map, pos - (map)->slots + 1))

DEFINE_VEC(sp_entries, struct sp_entry);

/* Returns a copy of the entries, sorted by key. The caller frees it. */
struct sp_entries sp_map__get_sorted(const struct sp_map *map);

/**
 * struct sp_index - A map from hashes to consecutive ids, from 1. The caller stores the keys.
 * @slots: The table. A slot with id 0 is free.
 * @nr: The number of entries, which is also the largest id.
 * @limit: The value of @nr at which the table grows.
 * @size: The number of slots: 0 or a power of two.
 */
struct sp_index {
	struct sp_index_slot {
		u32 hash, id;
	} *slots;
	u32 nr, limit, size;
};

void sp_index__grow(struct sp_index *index);
void sp_index__exit(struct sp_index *index);

static __always_inline void sp_index__prefetch(const struct sp_index *index, u32 hash)
{
	if (index->size)
		__builtin_prefetch(&index->slots[hash & (index->size - 1)]);
}

/* Returns the id that a lookup of @hash would try first, or 0. @index must not be empty. */
static inline u32 sp_index__peek(const struct sp_index *index, u32 hash)
{
	return index->slots[hash & (index->size - 1)].id;
}

/*
 * Returns the slot whose id, bound to the variable @candidate, satisfies the expression @equal, or
 * the free slot at which the search ends.
 */
#define sp_index__find_slot(index, hash_value, candidate, equal)                              \
	({                                                                                    \
		const struct sp_index *__find_index = (index);                                \
		u32 __find_hash = (hash_value), __i = __find_hash & (__find_index->size - 1), \
		    candidate;                                                                \
											\
		while ((candidate = __find_index->slots[__i].id) &&                           \
		       !(__find_index->slots[__i].hash == __find_hash && (equal)))            \
			__i = (__i + 1) & (__find_index->size - 1);                           \
		&__find_index->slots[__i];                                                    \
	})

/* Returns the id that satisfies @equal, or 0. */
#define sp_index__find(index, hash_value, candidate, equal) \
	((index)->size ? sp_index__find_slot(index, hash_value, candidate, equal)->id : 0)

/* Returns the id that satisfies @equal, or inserts and returns the next unused id. */
#define sp_index__intern(index, hash_value, candidate, equal)                             \
	({                                                                                \
		struct sp_index *__intern_index = (index);                                \
		struct sp_index_slot *__slot;                                             \
		u32 __hash = (hash_value);                                                \
											\
		if (unlikely(__intern_index->nr >= __intern_index->limit))                \
			sp_index__grow(__intern_index);                                   \
		__slot = sp_index__find_slot(__intern_index, __hash, candidate, equal);   \
		if (!__slot->id)                                                          \
			*__slot = (struct sp_index_slot){ __hash, ++__intern_index->nr }; \
		__slot->id;                                                               \
	})

/*
 * Adds to the values of a map that is far larger than the cache. Each addition is deferred for 32
 * calls while its slot is prefetched. A zero-initialized adder is empty.
 */
struct sp_deferred_adder {
	struct sp_deferred_add {
		struct sp_map *map;
		u64 key, value;
	} pending[32];
	unsigned int next;
};

static __always_inline void sp_deferred_adder__add(struct sp_deferred_adder *adder,
						   struct sp_map *map, u64 key, u64 value)
{
	struct sp_deferred_add *oldest =
		&adder->pending[adder->next++ % ARRAY_SIZE(adder->pending)];

	if (oldest->map)
		sp_sat_add_to(sp_map__findnew(oldest->map, oldest->key), oldest->value);
	*oldest = (struct sp_deferred_add){ .map = map, .key = key, .value = value };
	if (map)
		sp_map__prefetch(map, key);
}

static inline void sp_deferred_adder__flush(struct sp_deferred_adder *adder)
{
	for (size_t i = 0; i < ARRAY_SIZE(adder->pending); i++)
		sp_deferred_adder__add(adder, NULL, 0, 0);
}

static inline u32 sp_hash3(u32 a, u32 b, u32 c)
{
	return sp_hash(sp_pack_u32_pair(a, b) + c * 0xff51afd7ed558ccdULL);
}

#endif /* __SPROFGEN_BASE_HASH_TABLE_H */
