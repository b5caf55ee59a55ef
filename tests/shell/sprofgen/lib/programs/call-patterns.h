/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CALL_PATTERNS_H
#define CALL_PATTERNS_H

#include "keep.h"

unsigned long other_entry(unsigned long x);
unsigned long other_loop(unsigned long x);

static inline unsigned long scramble(unsigned long x)
{
	x = x * 6364136223846793005UL + 1442695040888963407UL;
	if (x >> 61 == 0)
		keep(x);
	return x;
}

#endif /* CALL_PATTERNS_H */
