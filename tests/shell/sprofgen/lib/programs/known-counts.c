// SPDX-License-Identifier: GPL-2.0
/* A program whose counts follow from its source. Tests depend on its line offsets. */
#include "keep.h"

noinline void rare(int i)
{
	keep(i);
}

noinline void never(int i)
{
	keep(i + 1);
}

noinline void often(int i)
{
	if (i % 4 == 0)
		rare(i);
	if (i < 0)
		never(i);
	keep(i);
}

int main(void)
{
	for (int i = 0; i < 1000; i++) {
		int opaque = i;

		asm("" : "+r"(opaque));
		often(opaque);
	}
	return 0;
}
