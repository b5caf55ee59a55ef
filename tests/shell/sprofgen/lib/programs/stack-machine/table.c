// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

/* No build inlines it, so its only usable profile is its base profile. */
noinline unsigned int *find_slot(struct machine *machine, unsigned int key)
{
	unsigned int index = key * 7 % 16;

	while (machine->keys[index] && machine->keys[index] != key)
		index = (index + 1) % 64;
	machine->keys[index] = key;
	return &machine->values[index];
}

/* A recursive function that calls through a pointer. */
void sort_values(unsigned int *values, int nr, int (*is_less)(unsigned int, unsigned int))
{
	int nr_less = 0;
	unsigned int value;

	if (nr < 2)
		return;
	for (int i = 0; i < nr; i++) {
		if (i == nr - 1 || is_less(values[i], values[nr - 1])) {
			value = values[i];
			values[i] = values[nr_less];
			values[nr_less++] = value;
		}
	}
	sort_values(values, nr_less - 1, is_less);
	sort_values(values + nr_less, nr - nr_less, is_less);
}
