/* SPDX-License-Identifier: GPL-2.0 */
/* Sorting and searching arrays. */
#ifndef __SPROFGEN_BASE_SORT_H
#define __SPROFGEN_BASE_SORT_H

#include <assert.h>

#include "util/sprofgen/base/mem.h"

/* Returns -1, 0 or 1 as @a is less than, equal to or greater than @b. */
#define sp_cmp(a, b)                            \
	({                                      \
		typeof(a) __a = (a), __b = (b); \
						\
		(__a > __b) - (__a < __b);      \
	})

/* The sort is not stable. For deterministic output, @cmp must be a total order. */
static inline void sp_sort(void *base, size_t nr, size_t size,
			   int (*cmp)(const void *, const void *, void *), const void *arg)
{
	if (nr > 1)
		qsort_r(base, nr, size, cmp, (void *)arg);
}

#define sp_vec__sort(vec, cmp, arg) sp_sort((vec)->v, (vec)->nr, sizeof(*(vec)->v), cmp, arg)

#define SP_RADIX_BITS 11
#define SP_RADIX (1 << SP_RADIX_BITS)
#define SP_RADIX_MIN_ELEMENTS 48
#define SP_RADIX_MAX_SIZE 32

/*
 * A stable radix sort by the unsigned integer of @key_size bytes at @key_offset. It is inline so
 * that both sizes are constants, which makes it five times faster than qsort() on the millions of
 * entries of a large program.
 */
static __always_inline void sp_sort_by_key(void *base, size_t nr, size_t size, size_t key_offset,
					   size_t key_size)
{
#define KEY(item) (key_size == 4 ? *(u32 *)((item) + key_offset) : *(u64 *)((item) + key_offset))
	char *from = base, *to, *scratch;
	u64 varying_bits = 0;

	if (nr < SP_RADIX_MIN_ELEMENTS) {
		for (size_t i = 1; i < nr; i++) {
			u64 key = KEY(from + i * size);
			char item[SP_RADIX_MAX_SIZE];

			memcpy(item, from + i * size, size);
			for (to = from + i * size; to > from && KEY(to - size) > key; to -= size)
				memcpy(to, to - size, size);
			memcpy(to, item, size);
		}
		return;
	}

	for (size_t i = 1; i < nr; i++)
		varying_bits |= KEY(from + i * size) ^ KEY(from);
	to = scratch = sp_calloc_dense(nr, size);
	while (varying_bits) {
		int shift = __builtin_ctzll(varying_bits);
		size_t offsets[SP_RADIX + 1] = {};
		char *sorted = to;

		for (size_t i = 0; i < nr; i++)
			offsets[(KEY(from + i * size) >> shift) % SP_RADIX + 1]++;
		for (size_t digit = 1; digit < SP_RADIX; digit++)
			offsets[digit] += offsets[digit - 1];
		for (size_t i = 0; i < nr; i++)
			memcpy(to + offsets[(KEY(from + i * size) >> shift) % SP_RADIX]++ * size,
			       from + i * size, size);
		to = from;
		from = sorted;
		varying_bits &= ~((SP_RADIX - 1ULL) << shift);
	}
	if (from == scratch)
		memcpy(base, scratch, nr * size);
	free(scratch);
#undef KEY
}

/* Sorts @vec stably by an unsigned @member of 32 or 64 bits. */
#define sp_vec__sort_by(vec, member)                                                           \
	({                                                                                     \
		static_assert(sizeof(*(vec)->v) <= SP_RADIX_MAX_SIZE, "element too large");    \
		sp_sort_by_key((vec)->v, (vec)->nr, sizeof(*(vec)->v),                         \
			       offsetof(typeof(*(vec)->v), member), sizeof((vec)->v->member)); \
	})

/* Sorts @values and removes duplicates. Returns the number of unique values. */
static inline size_t sp_sort_unique(u32 *values, size_t nr)
{
	size_t nr_unique = 0;

	sp_sort_by_key(values, nr, sizeof(u32), 0, sizeof(u32));
	for (size_t i = 0; i < nr; i++) {
		if (!nr_unique || values[i] != values[nr_unique - 1])
			values[nr_unique++] = values[i];
	}
	return nr_unique;
}

/* Returns the number of elements whose @member is less than @key. @vec is sorted by @member. */
#define sp_vec__lower_bound(vec, member, key)                \
	({                                                   \
		size_t __low = 0, __high = (vec)->nr;        \
							\
		while (__low < __high) {                     \
			size_t __mid = (__low + __high) / 2; \
							\
			if ((vec)->v[__mid].member < (key))  \
				__low = __mid + 1;           \
			else                                 \
				__high = __mid;              \
		}                                            \
		__low;                                       \
	})

/* Returns the last element whose 32-bit @member is at most @key, or NULL. */
#define sp_vec__find_le(vec, member, key)                                       \
	({                                                                      \
		size_t __nr = sp_vec__lower_bound(vec, member, (u64)(key) + 1); \
										\
		__nr ? &(vec)->v[__nr - 1] : NULL;                              \
	})

#endif /* __SPROFGEN_BASE_SORT_H */
