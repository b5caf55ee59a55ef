// SPDX-License-Identifier: GPL-2.0
// Functions that identical code folding merges. In each pair, only the second is called.
#include "keep.h"

[[gnu::visibility("hidden")]] extern volatile unsigned sink, other_sink;
unsigned hot(unsigned x);
unsigned hot_in_other_file(unsigned x);

#ifdef OTHER_FILE
volatile unsigned sink, other_sink;

noinline unsigned hot_in_other_file(unsigned x)
{

	if (x % 8 == 3)

		sink = x;
	return x * 3;
}
#else
noinline unsigned never(unsigned x)
{
	if (x % 8 == 3)
		sink = x;
	return x * 3;
}

noinline unsigned hot(unsigned x)
{
	bool is_rare = x % 8 == 3;

	if (is_rare)
		sink = x;
	return x * 3;
}

noinline void leaf(unsigned x)
{
	other_sink = x + 1;
}

template <typename T> static inline void update(unsigned x)
{
	if (x % 4 == 1)
		leaf(x);
	sink = x;
}

template <typename T> noinline void run(unsigned x)
{
	update<T>(x);
	other_sink = x;
}

template void run<char>(unsigned);
template void run<long>(unsigned);

int main()
{
#pragma nounroll
	for (unsigned i = 0; i < 40000; i++) {
		keep(hot(i) + hot_in_other_file(i));
		run<long>(i);
	}
}
#endif
