/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Programs spend their time in loops, so most samples repeat an earlier one. The cache sums the
 * weights of samples with equal keys, so that each distinct sample is unwound only once. It has a
 * fixed size: when it is full, it flushes the entries that did not repeat.
 *
 * The counterpart in llvm-profgen is AggregatedCounter, which is unbounded.
 */
#ifndef __SPROFGEN_UNWIND_SAMPLE_CACHE_H
#define __SPROFGEN_UNWIND_SAMPLE_CACHE_H

#include "util/sprofgen/base/buffer.h"

/**
 * struct sp_sample_cache_entry - the samples that have one key
 * @samples: their number
 * @weight: the sum of their periods
 * @period_gcd: the greatest common divisor of their periods
 * @first_time: their earliest timestamp, or 0 if none has one
 * @hash: of @key
 * @size: of @key, in bytes
 * @referenced: the key was seen again since the last eviction
 * @key: opaque to the cache
 */
struct sp_sample_cache_entry {
	u64 samples, weight;
	u64 period_gcd;
	u64 first_time;
	u32 hash;
	u32 size : 31;
	u32 referenced : 1;
	u64 key[];
};

struct sp_sample_cache;

typedef void (*sp_sample_cache_flush_fn)(struct sp_sample_cache *cache,
					 const struct sp_sample_cache_entry *entry);

/**
 * struct sp_sample_cache - a direct-mapped cache of samples, for one thread
 * @flush_entry: called once for each entry that leaves the cache
 * @slots: by hash, the hash of an entry and its offset in @entries; offset 0 is an empty slot
 * @entries: the entries, contiguous. The same allocation holds @slots
 * @used: the size of the used part of @entries, in bytes
 * @staged: entries that will be looked up together, so that their CPU cache misses overlap
 * @key_offset: the offset in @staged of the entry that is being built
 * @nr_staged: the number of complete entries in @staged
 */
struct sp_sample_cache {
	sp_sample_cache_flush_fn flush_entry;
	struct sp_sample_cache_slot {
		u32 hash, offset;
	} *slots;
	void *entries;
	size_t used;
	struct sp_buffer staged;
	size_t key_offset;
	unsigned int nr_staged;
};

void sp_sample_cache__init(struct sp_sample_cache *cache, sp_sample_cache_flush_fn flush_entry);
/* Flush all remaining entries, and free @cache. */
void sp_sample_cache__exit(struct sp_sample_cache *cache);

/* Start a key, which the caller then appends to @cache->staged in multiples of 8 bytes. */
static inline void sp_sample_cache__begin_key(struct sp_sample_cache *cache)
{
	cache->key_offset = cache->staged.nr;
	sp_vec__extend(&cache->staged, sizeof(struct sp_sample_cache_entry));
}

/* Complete the key, and add one sample with @period and @time under it. */
void sp_sample_cache__end_key(struct sp_sample_cache *cache, u64 period, u64 time);

#endif /* __SPROFGEN_UNWIND_SAMPLE_CACHE_H */
