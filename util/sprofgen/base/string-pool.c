// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/string-pool.h"

#include <endian.h>
#include <md5.h>

#include "util/sprofgen/base/sort.h"

static u32 hash_bytes(const char *text, size_t len)
{
	u64 hash = len, word;

	for (; len >= sizeof(word); text += sizeof(word), len -= sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = sp_hash(hash ^ word);
	}
	for (word = 0; len; len--)
		word = word << 8 | (u8)*text++;
	return sp_hash(hash ^ word);
}

u32 sp_string_pool__intern_bytes(struct sp_string_pool *pool, const char *text, size_t len)
{
	u32 id = sp_index__intern(&pool->index, hash_bytes(text, len), candidate,
				  pool->strings.v[candidate].len == len &&
					  !memcmp(pool->strings.v[candidate].text, text, len));

	if (id >= pool->strings.nr) {
		*sp_vec__get_or_grow(&pool->strings, id) = (struct sp_pooled_string){
			.text = memcpy(sp_arena__alloc(&pool->arena, len + 1), text, len),
			.len = len,
		};
	}
	return id;
}

void sp_string_pool__exit(struct sp_string_pool *pool)
{
	sp_vec__free(&pool->strings);
	sp_index__exit(&pool->index);
	sp_arena__exit(&pool->arena);
}

u64 sp_compute_guid(const char *text, size_t len)
{
	u64 digest[MD5_DIGEST_LENGTH / sizeof(u64)];
	MD5_CTX md5;

	MD5Init(&md5);
	MD5Update(&md5, (const u8 *)text, len);
	MD5Final((u8 *)digest, &md5);
	return le64toh(digest[0]);
}

u64 sp_string_pool__get_guid(struct sp_string_pool *pool, u32 id)
{
	struct sp_pooled_string *string = &pool->strings.v[id];

	if (!string->guid)
		string->guid = sp_compute_guid(string->text, string->len);
	return string->guid;
}

static int cmp_strings(const void *a, const void *b, void *pool)
{
	return strcmp(sp_string_pool__get(pool, *(const u32 *)a),
		      sp_string_pool__get(pool, *(const u32 *)b));
}

u32 *sp_string_pool__get_sorted_ids(const struct sp_string_pool *pool)
{
	u32 nr = sp_string_pool__id_limit(pool) - 1, *ids = sp_new_array(ids, nr + 1);

	for (u32 i = 0; i < nr; i++)
		ids[i] = i + 1;
	sp_sort(ids, nr, sizeof(*ids), cmp_strings, pool);
	return ids;
}

u32 *sp_string_pool__rank_sorted_ids(const struct sp_string_pool *pool, const u32 *sorted_ids)
{
	u32 *ranks = sp_new_array(ranks, sp_string_pool__id_limit(pool));

	for (u32 i = 0; sorted_ids[i]; i++)
		ranks[sorted_ids[i]] = i + 1;
	return ranks;
}

u32 *sp_string_pool__get_ranks(const struct sp_string_pool *pool)
{
	u32 *ids = sp_string_pool__get_sorted_ids(pool);
	u32 *ranks = sp_string_pool__rank_sorted_ids(pool, ids);

	free(ids);
	return ranks;
}

void sp_string_pool__intern_all(struct sp_string_pool *pool, const struct sp_string_pool *other)
{
	for (u32 id = 1; id < sp_string_pool__id_limit(other); id++)
		sp_string_pool__intern_bytes(pool, other->strings.v[id].text,
					     other->strings.v[id].len);
}
