// SPDX-License-Identifier: GPL-2.0
/*
 * Runs only hot(), for argv[1] milliseconds of CPU time. With -DOTHER_BUILD, never() takes the
 * address of hot() and has the same instruction boundaries, so only return addresses differ.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define __attr(...) __attribute__((__VA_ARGS__))
#define noinline __attr(__noinline__)

#ifdef OTHER_BUILD
noinline unsigned long never(unsigned long state)
{
	for (int i = 0; i < 400000; i++)
		state = (state * 77 + i) ^ (state >> 3);
	return state;
}
#endif

noinline unsigned long hot(unsigned long state)
{
	for (int i = 0; i < 400000; i++)
		state = (state * 75 + i) ^ (state >> 3);
	return state;
}

int main(int argc, char **argv)
{
	clock_t end = atol(argv[1]) * (CLOCKS_PER_SEC / 1000);
	unsigned long state = 1;

	puts("started");
	fflush(stdout);
	while (clock() < end)
		state = hot(state);
	printf("%lu\n", state);
	return 0;
}
