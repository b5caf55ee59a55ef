// SPDX-License-Identifier: GPL-2.0
/* The second file of gcc-clones.c. */
#include "gcc-clones.h"

#ifdef INLINE_SAME_NAME
#define maybe_inline inline
#else
#define maybe_inline noinline
#endif

static maybe_inline void same_name(long i)
{
	if (i % 3 == 0)
		keep(40000);
}

noinline long other(long i)
{
	same_name(i);
	return i;
}

/* Only LTO can inline this. */
long cross_module(long i)
{
	if (i % 12 == 0)
		keep(5000);
	return i;
}
