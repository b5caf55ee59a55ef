// SPDX-License-Identifier: GPL-2.0
// A function with one landing pad that runs and one that does not, and a constructor with an alias.
#include <cstdio>

static volatile int sink;

struct Counter {
	__attribute__((noinline)) explicit Counter(int start);
	int value;
};

Counter::Counter(int start) : value(start)
{
	if (__builtin_expect(start < 0, 1))
		sink = 1;
}

extern "C" __attribute__((noinline)) void throw_if(bool condition)
{
	if (condition)
		throw 1;
}

extern "C" __attribute__((noinline)) int catch_errors(int value)
{
	try {
		throw_if(value % 2);
	} catch (int error) {
		sink = sink + error;
	}
	try {
		throw_if(value < 0);
	} catch (...) {
		return std::puts("unexpected");
	}
	return Counter(value).value;
}

int main()
{
	int sum = 0;

	for (int i = 0; i < 300; i++)
		sum += catch_errors(i);
	std::printf("%d %d\n", sum, sink);
}
