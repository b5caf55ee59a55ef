// SPDX-License-Identifier: GPL-2.0
/* The input is a stored profile in GCC's .afdo format. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz__process_profile((struct sp_bytes){ .data = data, .size = size });
	return 0;
}
