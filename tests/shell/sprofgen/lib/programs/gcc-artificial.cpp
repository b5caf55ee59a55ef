// SPDX-License-Identifier: GPL-2.0
// Functions without a declaration line or a simple name. Each keep(N) of a constant runs N times.
#include <coroutine>

#include "gcc-clones.h"

struct task {
	struct promise_type {
		task get_return_object() { return {}; }
		std::suspend_never initial_suspend() { return {}; }
		std::suspend_never final_suspend() noexcept { return {}; }
		void return_void() {}
		void unhandled_exception() {}
	};
};

// It never suspends, so GCC inlines its body into its ramp function.
noinline task run_task(long length)
{
	for (long i = 0; i < length; i++) {
		if (i % 6 == 0)
			keep(10000);
	}
	co_return;
}

template <typename Function> struct holder {
	holder(long i)
	{
		REPEAT4(REPEAT4(keep(i); keep(i + 1)));
		if (i % 15 == 0)
			keep(4000);
	}
};

// The mangled name of the constructor has a local name, which starts with Z, as an argument.
noinline inline void construct_holder(long i)
{
	auto function = [] {};

	holder<decltype(function)> object(i);
}

int main()
{
	auto visit = [](long i) noinline
	{
		if (i % 3 == 0)
			keep(20000);
	};
	auto inlined = [](long i)
	{
		if (i % 2 == 0)
			keep(30000);
		keep(60000);
	};

	for (long i = 0; i < 60000; i++) {
		visit(i);
		inlined(i);
		construct_holder(i);
		if (i % 60 == 0)
			run_task(60);
	}
}
