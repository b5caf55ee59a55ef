// SPDX-License-Identifier: GPL-2.0
/* Branches with known probabilities. Tests find them by the tag comments. Also valid C++. */
#include <stdlib.h>

#define __attr(...)	__attribute__((__VA_ARGS__))
#define NOINLINE		__attr(__noinline__)
#define ALWAYS_INLINE		__attr(__always_inline__)
/* A side effect that the compiler cannot remove, merge or if-convert. */
#define WORK(number) ({ __asm__ __volatile__("nop; nop # " #number); })

static unsigned long state = 88172645463325252UL;

static inline ALWAYS_INLINE unsigned int random_percent(void)
{
	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return (state >> 20) % 100;
}

NOINLINE void biased(void)
{
	if (random_percent() < 3)			/* 3 in 100 */
		WORK(1);
}

NOINLINE void unbiased(void)
{
	if (random_percent() < 50)			/* unbiased */
		WORK(2);
}

NOINLINE int random_bool(unsigned int probability)
{
	return random_percent() < probability;
}

NOINLINE void either(void)
{
	if (random_bool(20) || random_bool(25))		/* either */
		WORK(3);
	WORK(4);
}

NOINLINE void both(void)
{
	if (random_bool(50) &&			/* both */
	    random_bool(60))
		WORK(5);
	WORK(6);
}

NOINLINE void mixed(void)
{
	if ((random_bool(50) && random_bool(40)) || random_bool(10))	/* mixed */
		WORK(7);
	WORK(8);
}

NOINLINE void independent(void)
{
	if (random_bool(50)) {
		WORK(9);
		WORK(10);
		if (random_bool(50))
			WORK(11);
	}
	WORK(12);
}

NOINLINE void nested(int rows, int columns)
{
	for (int row = 0; row < rows; row++) {			/* rows */
		for (int column = 0; column < columns; column++) {	/* columns */
			WORK(13);
			WORK(14);
			WORK(15);
		}
	}
}

NOINLINE void choose(void)
{
	static const unsigned char cases[10] = { 0, 0, 0, 0, 1, 1, 1, 2, 2, 4 };
	unsigned int choice = cases[random_percent() / 10];

	__asm__("" : "+r" (choice));
	switch (choice) {			/* switch */
	case 0:
		WORK(20);
		break;
	case 1:
		WORK(21);
		break;
	case 2:
		WORK(22);
		break;
	case 3:
		WORK(23);
		break;
	case 4:
		WORK(24);
		break;
	case 5:
		WORK(25);
		break;
	}
}

NOINLINE void often(void)
{
	WORK(30);
}

NOINLINE void seldom(void)
{
	WORK(31);
}

void (*callees[])(void) = { often, often, often, seldom };

NOINLINE void dispatch(void)
{
	callees[random_percent() / 25]();		/* pointer */
	WORK(32);
}

static inline ALWAYS_INLINE void helper(unsigned int probability)
{
	if (random_percent() < probability)			/* helper */
		WORK(40);
}

NOINLINE void shared(void)
{
	helper(50);				/* even */
	helper(1);				/* rare */
}

NOINLINE void guarded(int never)
{
	if (never) {
		WORK(50);
		if (random_bool(50))			/* unreached */
			WORK(51);
	}
}

int main(int argc, char **argv)
{
	for (int rounds = atoi(argv[1]); rounds; rounds--) {
		biased();
		unbiased();
		either();
		both();
		mixed();
		independent();
		nested(argc + 1, argc + 5);
		choose();
		dispatch();
		shared();
		guarded(argc > 2);
	}
	return 0;
}
