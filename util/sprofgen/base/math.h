/* SPDX-License-Identifier: GPL-2.0 */
/* Arithmetic on counts, which saturate at UINT64_MAX. */
#ifndef __SPROFGEN_BASE_MATH_H
#define __SPROFGEN_BASE_MATH_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <stdint.h>

static inline u64 sp_sat_add(u64 a, u64 b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline void sp_sat_add_to(u64 *count, u64 addend)
{
	*count = sp_sat_add(*count, addend);
}

static inline u64 sp_sat_mul(u64 a, u64 b)
{
	u64 product;

	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Returns @count * @numerator / @denominator, rounded to nearest. A nonzero count stays nonzero. */
static inline u64 sp_scale_count(u64 count, u64 numerator, u64 denominator)
{
	__uint128_t scaled = ((__uint128_t)count * numerator + denominator / 2) / denominator;

	return scaled > UINT64_MAX ? UINT64_MAX : (u64)scaled ?: !!count;
}

static inline u64 sp_gcd(u64 a, u64 b)
{
	while (b) {
		u64 remainder = a % b;

		a = b;
		b = remainder;
	}
	return a;
}

#endif /* __SPROFGEN_BASE_MATH_H */
