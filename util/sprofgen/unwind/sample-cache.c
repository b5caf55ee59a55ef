// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/unwind/sample-cache.h"

#include "util/sprofgen/base/hash-table.h"
#include "util/sprofgen/base/math.h"
#include "util/sprofgen/counts/counts.h"

#define ENTRIES_SIZE (12 << 20)
#define MAX_RETAINED_SIZE (ENTRIES_SIZE / 3 * 2)
#define NR_SLOTS (1 << 17)
#define MAX_STAGED 16
#define CACHE_LINE 64
/* Entries start at this offset, so that offset 0 can mean an empty slot. */
#define FIRST_OFFSET 8

#define for_each_entry(entry, start, end)                                                          \
	for (struct sp_sample_cache_entry *entry = (void *)(start); (void *)entry < (void *)(end); \
	     entry = (void *)entry->key + entry->size)

void sp_sample_cache__init(struct sp_sample_cache *cache, sp_sample_cache_flush_fn flush_entry)
{
	size_t size = ENTRIES_SIZE + NR_SLOTS * sizeof(*cache->slots);

	*cache = (struct sp_sample_cache){ .flush_entry = flush_entry, .used = FIRST_OFFSET };
	/* Populate all pages now, so that memory use does not grow with the recording. */
	cache->entries = sp_calloc_table(1, size);
	cache->slots = cache->entries + ENTRIES_SIZE;
}

/* This can overwrite the slot of another entry, which is still flushed at the next eviction. */
static void store_entry(struct sp_sample_cache *cache, const struct sp_sample_cache_entry *entry)
{
	size_t size = sizeof(*entry) + entry->size;

	cache->slots[entry->hash % NR_SLOTS] = (struct sp_sample_cache_slot){
		.hash = entry->hash,
		.offset = cache->used,
	};
	memmove(cache->entries + cache->used, entry, size);
	cache->used += size;
}

/* Flush all entries except referenced ones, of which up to @max_retained_size bytes are kept. */
static void evict_entries(struct sp_sample_cache *cache, size_t max_retained_size)
{
	void *next = cache->entries + FIRST_OFFSET, *end = cache->entries + cache->used;

	memset(cache->slots, 0, NR_SLOTS * sizeof(*cache->slots));
	cache->used = FIRST_OFFSET;
	while (next < end) {
		struct sp_sample_cache_entry *entry = next;

		next = (void *)entry->key + entry->size;
		if (entry->referenced &&
		    cache->used + (next - (void *)entry) <= max_retained_size) {
			entry->referenced = false;
			store_entry(cache, entry);
		} else {
			cache->flush_entry(cache, entry);
		}
	}
}

/* Return the entry that has the hash of @staged, or NULL. */
static struct sp_sample_cache_entry *find_candidate(const struct sp_sample_cache *cache,
						    const struct sp_sample_cache_entry *staged)
{
	const struct sp_sample_cache_slot *slot = &cache->slots[staged->hash % NR_SLOTS];

	return slot->offset && slot->hash == staged->hash ? cache->entries + slot->offset : NULL;
}

static void add_entry(struct sp_sample_cache *cache, const struct sp_sample_cache_entry *staged)
{
	struct sp_sample_cache_entry *cached = find_candidate(cache, staged);
	size_t size = sizeof(*staged) + staged->size;

	if (cached && cached->size == staged->size &&
	    !memcmp(cached->key, staged->key, staged->size)) {
		cached->referenced = true;
		cached->samples++;
		if (staged->first_time)
			sp_keep_earliest(&cached->first_time, staged->first_time);
		sp_sat_add_to(&cached->weight, staged->weight);
		if (cached->period_gcd != staged->period_gcd)
			cached->period_gcd = sp_gcd(cached->period_gcd, staged->period_gcd);
		return;
	}
	if (size > ENTRIES_SIZE - MAX_RETAINED_SIZE) {
		cache->flush_entry(cache, staged);
		return;
	}
	if (cache->used + size > ENTRIES_SIZE)
		evict_entries(cache, MAX_RETAINED_SIZE);
	store_entry(cache, staged);
}

static void add_staged_entries(struct sp_sample_cache *cache)
{
	const void *end = cache->staged.v + cache->staged.nr;

	for_each_entry(staged, cache->staged.v, end) {
		const void *cached = find_candidate(cache, staged);

		for (size_t offset = 0; cached && offset < staged->size + 2UL * CACHE_LINE;
		     offset += CACHE_LINE)
			__builtin_prefetch(cached + offset);
	}
	for_each_entry(staged, cache->staged.v, end)
		add_entry(cache, staged);
	cache->staged.nr = 0;
	cache->nr_staged = 0;
}

/* A Fletcher checksum depends on word order like a multiplicative hash, but has lower latency. */
static u32 hash_key(const u64 *key, size_t size)
{
	u64 sum = 0, sum_of_sums = 0, word;

	for (size_t i = 0; i < size / sizeof(word); i++) {
		memcpy(&word, key + i, sizeof(word));
		sum += word;
		sum_of_sums += sum;
	}
	return sp_hash(sum) ^ sp_hash(~sum_of_sums);
}

void sp_sample_cache__end_key(struct sp_sample_cache *cache, u64 period, u64 time)
{
	struct sp_sample_cache_entry *staged = (void *)cache->staged.v + cache->key_offset;
	u32 size = cache->staged.nr - cache->key_offset - sizeof(*staged);

	*staged = (struct sp_sample_cache_entry){
		.samples = 1,
		.weight = period,
		.period_gcd = period,
		.first_time = time,
		.hash = hash_key(staged->key, size),
		.size = size,
	};
	__builtin_prefetch(&cache->slots[staged->hash % NR_SLOTS]);
	if (++cache->nr_staged == MAX_STAGED)
		add_staged_entries(cache);
}

void sp_sample_cache__exit(struct sp_sample_cache *cache)
{
	if (cache->nr_staged)
		add_staged_entries(cache);
	evict_entries(cache, 0);
	sp_vec__free(&cache->staged);
	free(cache->entries);
}
