// SPDX-License-Identifier: GPL-2.0
// Frames that are entered or left without a call or a return of this binary.
#include <csetjmp>
#include <cstdlib>

#include "keep.h"

static std::jmp_buf environment;

extern "C" {

noinline void spin(int count)
{
	for (int i = 0; i < count; i++)
		keep(i);
}

noinline void jump_back(int x)
{
	spin(3 + x % 4);
	std::longjmp(environment, 1);
}

noinline void catch_jump(int x)
{
	if (!setjmp(environment))
		jump_back(x);
	spin(2);
	keep(x);
}

noinline void throw_value(int x)
{
	spin(3 + x % 4);
	throw x;
}

noinline void catch_value(int x)
{
	try {
		throw_value(x);
	} catch (int) {
		spin(2);
	}
	keep(x);
}

noinline int compare(const void *a, const void *b)
{
	spin(2);
	return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

noinline void sort_values(int x)
{
	int values[] = { x % 3, x % 5, x % 7, x % 2 };

	std::qsort(values, 4, sizeof(*values), compare);
	keep(values);
}
}

int main(void)
{
	for (int i = 0; i < 3000; i++) {
		catch_jump(i);
		sort_values(i);
		if (i % 64 == 0)
			catch_value(i);
	}
	return 0;
}
