// SPDX-License-Identifier: GPL-2.0
// C++ loops with known trip counts, and virtual calls with known target probabilities.
#include <cstdlib>

#include "keep.h"

namespace zoo {

struct Animal {
	virtual int legs() const = 0;
};

struct Bird : Animal {
	int legs() const override { return 2; }
};

struct Cat : Animal {
	int legs() const override { return 4; }
};

template <typename T>
noinline int count(T *const *animals, int nr)
{
	int sum = 0;

#pragma GCC unroll 1
	for (int i = 0; i < nr; i++)		/* five */
		sum += animals[i]->legs();	/* virtual */
	return sum;
}

noinline void check(int value)
{
	if (value % 400 == 0)
		throw value;
}

noinline void catch_in_loop(int first, int nr)
{
#pragma GCC unroll 1
	for (int i = 0; i < nr; i++) {		/* four */
		try {
			check(first + i);
		} catch (int) {
			keep(i);
		}
	}
}

noinline void unrolled(int nr)
{
#pragma GCC unroll 4
	for (int i = 0; i < nr; i++)		/* twenty-four */
		keep(i);
}

noinline void search(const char *text)
{
	for (;; text++) {
		keep(text);
		if (*text == '!')
			abort();
		if (*text == '.')		/* nine */
			break;
	}
}

} // namespace zoo

int rounds = 30000, five = 5, four = 4, twenty_four = 24;
zoo::Bird bird;
zoo::Cat cat;
zoo::Animal *animals[] = { &cat, &bird, &cat, &cat, &cat };
char text[] = "12345678.";

int main()
{
	for (int round = 0; round < rounds; round++) {
		keep(zoo::count(animals, five));
		zoo::catch_in_loop(round % 5000 * 4, four);
		zoo::unrolled(twenty_four);
		zoo::search(text);
	}
	return 0;
}
