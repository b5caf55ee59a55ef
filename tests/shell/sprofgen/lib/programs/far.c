// SPDX-License-Identifier: GPL-2.0
/* Calls that exceed the AArch64 branch range when .far is linked at a distant address. */
#include "keep.h"

noinline void near(int i)
{
	keep(i);
}

noinline __attr(section(".far")) void far(int i)
{
	if (i % 4 == 0)
		near(i);
	keep(i);
}

int main(void)
{
	for (int i = 0; i < 20000; i++) {
		int opaque = i;

		asm("" : "+r"(opaque));
		far(opaque);
	}
	return 0;
}
