// SPDX-License-Identifier: GPL-2.0
/* Recursion so deep that most branch stacks hold only calls, or only returns. */
#include "keep.h"

noinline void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	keep(depth);
}

int main(void)
{
	for (int round = 0; round < 3000; round++)
		descend(100);
	return 0;
}
