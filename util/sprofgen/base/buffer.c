// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/buffer.h"

#include <stdarg.h>

#define MAX_PRINTF_SIZE 256

void sp_buffer__printf(struct sp_buffer *buffer, const char *fmt, ...)
{
	va_list args;

	sp_vec__reserve(buffer, buffer->nr + MAX_PRINTF_SIZE);
	va_start(args, fmt);
	buffer->nr += vscnprintf((char *)buffer->v + buffer->nr, MAX_PRINTF_SIZE, fmt, args);
	va_end(args);
}
