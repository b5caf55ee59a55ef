// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/unwind. */
#include "suite.h"
#include "util/sprofgen/unwind/sample-cache.h"

#define NR_KEYS 20000

static struct sum {
	u64 samples, weight, period_gcd;
} added[NR_KEYS], flushed[NR_KEYS];
static u64 nr_flushed;

static void add_to_sum(struct sum *sum, u64 samples, u64 weight, u64 period_gcd)
{
	sum->samples += samples;
	sum->weight += weight;
	sum->period_gcd = sp_gcd(sum->period_gcd, period_gcd);
}

static void flush_entry(struct sp_sample_cache *sample_cache __maybe_unused,
			const struct sp_sample_cache_entry *entry)
{
	u64 key = entry->key[entry->size / sizeof(u64) - 1];

	add_to_sum(&flushed[key], entry->samples, entry->weight, entry->period_gcd);
	nr_flushed++;
}

/* The keys differ only in their last word, and their size is several times that of the cache. */
DEFINE_CASE(sample_cache)
{
	struct sp_sample_cache sample_cache;

	sp_sample_cache__init(&sample_cache, flush_entry);
	for (int i = 0; i < 10 * NR_KEYS; i++) {
		u64 key = get_random_below(i % 2 ? NR_KEYS : 100),
		    period = 6 << get_random_below(8);
		size_t size = key % 400 * sizeof(u64);

		sp_sample_cache__begin_key(&sample_cache);
		memset(sp_vec__extend(&sample_cache.staged, size), 0, size);
		sp_buffer__append(&sample_cache.staged, &key, sizeof(key));
		sp_sample_cache__end_key(&sample_cache, period, 0);
		add_to_sum(&added[key], 1, period, period);
	}
	sp_sample_cache__exit(&sample_cache);
	CHECK(!memcmp(added, flushed, sizeof(added)));
	CHECK(nr_flushed > NR_KEYS && nr_flushed < 5 * NR_KEYS);
	return TEST_OK;
}
