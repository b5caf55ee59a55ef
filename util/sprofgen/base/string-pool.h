/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Interned strings. Equal strings get equal ids, which count from 1; id 0 means no string. A zero-
 * initialized pool is empty. Each string is NUL-terminated, and keeps its address until the pool is
 * freed.
 */
#ifndef __SPROFGEN_BASE_STRING_POOL_H
#define __SPROFGEN_BASE_STRING_POOL_H

#include "util/sprofgen/base/hash-table.h"

struct sp_string_pool {
	DECLARE_VEC(struct sp_pooled_string {
		const char *text;
		size_t len;
		u64 guid; /* 0 until sp_string_pool__get_guid() computes it */
	}) strings;
	struct sp_index index;
	struct sp_arena arena;
};

u32 sp_string_pool__intern_bytes(struct sp_string_pool *pool, const char *text, size_t len);
void sp_string_pool__exit(struct sp_string_pool *pool);

/* Returns LLVM's GUID of a name: the first eight bytes of its MD5, little-endian. */
u64 sp_compute_guid(const char *text, size_t len);
u64 sp_string_pool__get_guid(struct sp_string_pool *pool, u32 id);
/* Returns each string's rank in strcmp() order, from 1, indexed by id. The caller frees it. */
u32 *sp_string_pool__get_ranks(const struct sp_string_pool *pool);
/* Returns all ids in strcmp() order, terminated by 0. The caller frees the array. */
u32 *sp_string_pool__get_sorted_ids(const struct sp_string_pool *pool);
/* Like sp_string_pool__get_ranks(), given the result of sp_string_pool__get_sorted_ids(). */
u32 *sp_string_pool__rank_sorted_ids(const struct sp_string_pool *pool, const u32 *sorted_ids);
void sp_string_pool__intern_all(struct sp_string_pool *pool, const struct sp_string_pool *other);

static inline u32 sp_string_pool__intern(struct sp_string_pool *pool, const char *text)
{
	return sp_string_pool__intern_bytes(pool, text, strlen(text));
}

static inline const char *sp_string_pool__get(const struct sp_string_pool *pool, u32 id)
{
	return id ? pool->strings.v[id].text : "";
}

/* Returns the largest id plus 1. */
static inline u32 sp_string_pool__id_limit(const struct sp_string_pool *pool)
{
	return pool->index.nr + 1;
}

#endif /* __SPROFGEN_BASE_STRING_POOL_H */
