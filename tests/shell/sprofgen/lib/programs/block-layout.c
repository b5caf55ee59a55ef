// SPDX-License-Identifier: GPL-2.0
/* A program whose default block order is wrong for its input. */
#include <stdio.h>

#include "block-layout.h"

#ifndef LOOP_COUNT
#define LOOP_COUNT 20000
#endif

/* block-layout-other.c has a different function with this name. */
static noinline unsigned int mix_value(unsigned int value)
{
	if (__builtin_expect(value % 16 != 0, 0))
		update(value);
	return value * 5 + 1;
}

noinline unsigned int never_called(unsigned int value)
{
	return printf("unexpected %u\n", value);
}

noinline unsigned int classify(unsigned int value)
{
	if (__builtin_expect(value == 0xffffffff, 1)) {
#ifdef EDITED
		if (sink)
			update(99);
#endif
		return never_called(value) + never_called(sink);
	}
	if (__builtin_expect(value % 8 != 0, 0)) {
		update(sink + value);
		if (__builtin_expect(value % 32 != 1, 0))
			update(sink ^ 3);
	}
	if (__builtin_expect(value % 64 == 2, 1))
		update(sink - 7);
	return value + sink;
}

noinline unsigned int dispatch(unsigned int value)
{
	switch (value % 8) {
	case 0:
		update(sink + 3);
		break;
	case 1:
		update(sink * 5);
		break;
	case 2:
		update(sink ^ value);
		break;
	case 3:
		update(mix_value(value));
		break;
	case 4:
		update(sink >> 1);
		break;
	case 5:
		return classify(value + 3);
	}
	return sink;
}

int main(void)
{
	unsigned int sum = 0;

	for (unsigned int i = 0; i < LOOP_COUNT; i++)
		sum += classify(i) + mix_value(i) + dispatch(i) + mix_other_value(i);
	printf("%u\n", sum);
	return 0;
}
