// SPDX-License-Identifier: GPL-2.0
/* A loop with a random condition, which clang compiles to a branch unless it is !unpredictable. */
#include <stdio.h>
#include <stdlib.h>

#define __attr(...)	__attribute__((__VA_ARGS__))
#define noinline	__attr(__noinline__)

#define SIZE 200000

unsigned int values[SIZE], table[64];

noinline unsigned long sum_values(void)
{
	unsigned long sum = 0, other = 1;

	for (int i = 0; i < SIZE; i++) {
		unsigned int value = values[i];

		if (value & 64)			/* unbiased */
			sum += (value ^ other) * 3;
		else
			other += value >> 3 ^ sum;
		if (!(value & 0xfff00))		/* predictable */
			table[value & 63]++;
	}
	return sum + other;
}

int main(int argc, char **argv)
{
	unsigned long state = 1, sum = 0;

	for (int i = 0; i < SIZE; i++) {
		state = state * 6364136223846793005UL + 1442695040888963407UL;
		values[i] = state >> 32;
	}
	for (int rounds = atoi(argv[1]); rounds; rounds--)
		sum += sum_values();
	printf("%lu\n", sum);
	return 0;
}
