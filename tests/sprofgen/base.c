// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/base. */
#include <stdio.h>

#include "suite.h"
#include "util/sprofgen/base/cursor.h"
#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/base/string-pool.h"

static u64 saturate(__uint128_t exact)
{
	return exact >> 64 ? UINT64_MAX : exact;
}

DEFINE_CASE(arithmetic)
{
	for (int i = 0; i < 100000; i++) {
		u64 a = get_random_count(), b = get_random_count(),
		    divisor = get_random_count() ?: 1;
		__uint128_t product = (__uint128_t)a * b, below = product / divisor;
		u64 nearest = saturate(below + (2 * (product % divisor) >= divisor));
		u64 gcd = sp_gcd(a, divisor);

		CHECK(sp_sat_add(a, b) == saturate((__uint128_t)a + b));
		CHECK(sp_sat_mul(a, b) == saturate(product));
		CHECK(sp_scale_count(a, b, divisor) == (nearest ?: !!a));
		CHECK(!(a % gcd) && !(divisor % gcd) && sp_gcd(a / gcd, divisor / gcd) == 1);
	}
	return TEST_OK;
}

static int check_numbers(const struct sp_buffer *buffer, u64 value, s64 delta)
{
	char decimal[24];

	snprintf(decimal, sizeof(decimal), "%llu", (unsigned long long)value);
	for (size_t size = 0; size <= buffer->nr; size++) {
		struct sp_cursor cursor =
			sp_cursor__from_bytes((struct sp_bytes){ buffer->v, size });
		bool is_equal = sp_cursor__read_uleb128(&cursor) == value;

		is_equal &= sp_cursor__read_sleb128(&cursor) == delta;
		is_equal &= sp_cursor__read_le(&cursor, 3) == value % (1 << 24);
		is_equal &= !strcmp(sp_cursor__read_str(&cursor), decimal);
		CHECK(size == buffer->nr ? is_equal && !cursor.failed : cursor.failed);
		CHECK(sp_cursor__offset(&cursor) <= size && !sp_cursor__remaining(&cursor));
	}
	return TEST_OK;
}

DEFINE_CASE(numbers)
{
	static const u8 too_large[] = { 255, 255, 255, 255, 255, 255, 255, 255, 255, 2 };
	struct sp_cursor cursor =
		sp_cursor__from_bytes((struct sp_bytes){ too_large, sizeof(too_large) });
	struct sp_buffer buffer = {};
	int ret = TEST_OK;

	CHECK(!sp_cursor__read_uleb128(&cursor) && cursor.failed);
	for (int i = 0; i < 10000 && !ret; i++) {
		u64 value = get_random_count();
		s64 delta = i % 2 ? ~get_random_count() : get_random_count();

		buffer.nr = 0;
		sp_buffer__append_uleb128(&buffer, value);
		append_sleb128(&buffer, delta);
		sp_buffer__append_le(&buffer, value, 3);
		sp_buffer__append_decimal(&buffer, value);
		sp_vec__push(&buffer, 0);
		ret = check_numbers(&buffer, value, delta);
	}
	sp_vec__free(&buffer);
	return ret;
}

#define NR_KEYS 30000

DEFINE_CASE(tables)
{
	static u64 sums[NR_KEYS];
	static u32 ids[NR_KEYS];
	struct sp_deferred_adder adder = {};
	struct sp_string_pool names = {};
	struct sp_map map = {};
	size_t nr = 0;

	for (int i = 0; i < 4 * NR_KEYS; i++) {
		u32 key = get_random_below(NR_KEYS), id;
		char text[32];

		snprintf(text, sizeof(text), "function_%u", key);
		id = sp_string_pool__intern(&names, text);
		nr += !ids[key];
		CHECK(id == (ids[key] ?: nr) && !strcmp(sp_string_pool__get(&names, id), text));
		ids[key] = id;
		sums[key] += i;
		sp_deferred_adder__add(&adder, &map, sp_pack_u32_pair(key, 1), i);
	}
	sp_deferred_adder__flush(&adder);
	for (u32 key = 0; key < NR_KEYS; key++)
		CHECK(sp_map__get(&map, sp_pack_u32_pair(key, 1)) == sums[key]);
	sp_map__for_each(entry, &map)
		nr--;
	CHECK(!nr);
	/* The MD5 of "abc" in RFC 1321 starts with 90 01 50 98 3c d2 4f b0. */
	CHECK(sp_compute_guid("abc", 3) == 0xb04fd23c98500190ULL);
	sp_map__exit(&map);
	sp_string_pool__exit(&names);
	return TEST_OK;
}

DEFINE_CASE(sorting)
{
	DECLARE_VEC(struct sp_entry) items = {};

	for (int iteration = 0; iteration < 300; iteration++) {
		u64 mask = get_random_u64() & get_random_u64() & get_random_count(), sum = 0;
		u32 nr = get_random_below(iteration % 2 ? 100 : 3000);

		for (items.nr = 0; items.nr < nr; sum += items.v[items.nr - 1].key)
			sp_vec__push(&items, { get_random_u64() & mask, items.nr });
		sp_vec__sort_by(&items, key);
		sp_vec__for_each(item, &items) {
			size_t below = sp_vec__lower_bound(&items, key, item->key);

			CHECK(item == items.v || item[-1].key < item->key ||
			      (item[-1].key == item->key && item[-1].value < item->value));
			CHECK(items.v[below].key == item->key);
			CHECK(!below || items.v[below - 1].key < item->key);
			sum -= item->key;
		}
		CHECK(!sum);
	}
	sp_vec__free(&items);
	return TEST_OK;
}
