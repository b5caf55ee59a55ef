// SPDX-License-Identifier: GPL-2.0
// Functions with incomplete DWARF names or lines. Each keep(N) of a constant runs N times.
#include "gcc-clones.h"

#define PADDING(i) REPEAT4(REPEAT4(keep(i); keep(i + 1)))

namespace {
struct local {
	noinline local(long i)
	{
		if (i % 3 == 0)
			keep(20000);
	}
};
}

struct small {
	small(long i)
	{
		if (i % 4 == 0)
			keep(15000);
	}
};

struct large {
	large(long i)
	{
		PADDING(i);
		if (i % 15 == 0)
			keep(4000);
	}
};

static noinline void overloaded(long i)
{
	if (i % 5 == 0)
		keep(12000);
}

static noinline void overloaded(int i)
{
	if (i % 6 == 0)
		keep(10000);
}

template <typename T> inline void shared(T i)
{
	PADDING(i);
	if (i % 12 == 0)
		keep(5000);
}

static void inlined(long i)
{
	PADDING(i);
	if (i % 20 == 0)
		keep(3000);
}

noinline void run_iteration(long i)
{
	auto called = [](long j) noinline {
		if (j % 8 == 0)
			keep(7500);
	};
	auto merged = [&] {
		if (i % 10 == 0)
			keep(6000);
	};
	local a(i);
	small b(i);
	large c(i);

	overloaded(i);
	overloaded(int(i));
	called(i);
	merged();
	shared(i);
	inlined(i);
}

int main(void)
{
	for (long i = 0; i < 60000; i++)
		run_iteration(i);
	return 0;
}
