// SPDX-License-Identifier: GPL-2.0
/* One indirect call, whose targets are called in the ratio 7:1. */
#include "keep.h"

noinline void handle_data(unsigned int x)
{
	keep(x * 3);
}

static noinline void handle_control(unsigned int x)
{
	keep(x ^ 5);
}

void (*handlers[])(unsigned int) = { handle_data, handle_control };

int main(void)
{
	keep(handlers);
	for (unsigned int i = 0; i < 100000; i++)
		handlers[i % 8 == 0](i);
	return 0;
}
