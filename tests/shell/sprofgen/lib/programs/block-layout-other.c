// SPDX-License-Identifier: GPL-2.0
/* The second source file of block-layout.c. */
#include "block-layout.h"

static noinline unsigned int mix_value(unsigned int value)
{
	if (__builtin_expect(value == 0xffffffff, 1))
		update(1);
	if (__builtin_expect(value % 4 == 0, 1))
		update(sink + value);
	else
		update(sink * sink + 1);
	return value ^ sink;
}

unsigned int mix_other_value(unsigned int value)
{
	return mix_value(value) + 1;
}
