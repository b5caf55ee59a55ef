// SPDX-License-Identifier: GPL-2.0
/* Code that GCC -O3 duplicates or moves. A line that ends in a number runs that many times. */
#include "keep.h"

#define ROUNDS 6000
#define noipa __attr(__noipa__)

int sums[1024], terms[1024];
__volatile__ int sink;

static noipa void run_vectorized(int count)
{
	for (int i = 0; i < count; i++)
		sums[i] += terms[i] * 3; /* 618000 */
}

static noipa void run_unrolled(void)
{
	for (int i = 0; i < 6; i++)
		sink = i; /* 36000 */
}

static noipa void run_unswitched(int round, int count)
{
	for (int i = 0; i < count; i++) {
		sink = i; /* 60000 */
		if (round % 3 == 0)
			sink = round; /* 20000 */
	}
}

/* Jump threading duplicates the statement between the two conditions. */
static noipa void run_threaded(int round)
{
	int is_even = round % 2 == 0;

	if (is_even)
		keep(1); /* 3000 */
	else
		keep(2); /* 3000 */
	sink = round; /* 6000 */
	if (is_even)
		keep(3); /* 3000 */
}

/* Cross jumping merges the last statements of the two branches. */
static noipa void run_merged(int round)
{
	if (round % 10 == 0) {
		sums[0] = round; /* 600 */
		terms[round % 7] = sums[round % 13] / 3 + sums[round % 17] / 5; /* 600 */
	} else {
		sink = round; /* 5400 */
		terms[round % 7] = sums[round % 13] / 3 + sums[round % 17] / 5; /* 5400 */
	}
}

int main(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		run_vectorized(103);
		run_unrolled();
		run_unswitched(round, 10);
		run_threaded(round);
		run_merged(round);
	}
	return 0;
}
