// SPDX-License-Identifier: GPL-2.0
// A coroutine, which clang splits into NAME, NAME.resume and NAME.destroy.
#include <coroutine>

#include "keep.h"

struct Generator {
	struct promise_type {
		long value;

		Generator get_return_object() { return { Handle::from_promise(*this) }; }
		std::suspend_always initial_suspend() { return {}; }
		std::suspend_always final_suspend() noexcept { return {}; }
		std::suspend_always yield_value(long next) { value = next; return {}; }
		void return_void() {}
		void unhandled_exception() {}
	};
	using Handle = std::coroutine_handle<promise_type>;

	Handle handle;
};

noinline Generator squares(long count)
{
	for (long i = 0; i < count; i++) {
		if (i % 3)
			keep(i);
		co_yield i * i;
	}
}

int main()
{
	for (int round = 0; round < 2000; round++) {
		Generator generator = squares(round % 32);

		for (generator.handle(); !generator.handle.done(); generator.handle())
			keep(generator.handle.promise().value);
		generator.handle.destroy();
	}
}
