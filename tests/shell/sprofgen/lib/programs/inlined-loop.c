// SPDX-License-Identifier: GPL-2.0
/* run_once() is entered once, and all of its samples are in a loop that is inlined in it. */
#include "keep.h"

__volatile__ unsigned int sink;

void spin(unsigned int nr_iterations)
{
	while (nr_iterations--)
		sink = sink % 3 ? sink + 1 : sink / 2 + nr_iterations;
}

noinline void run_once(unsigned int nr_iterations)
{
	spin(nr_iterations);
}

int main(void)
{
	run_once(sink + 1000000);
	return 0;
}
