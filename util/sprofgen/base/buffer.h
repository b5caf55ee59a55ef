/* SPDX-License-Identifier: GPL-2.0 */
/* A growable byte array, with functions that append numbers and text. cursor.h reads them. */
#ifndef __SPROFGEN_BASE_BUFFER_H
#define __SPROFGEN_BASE_BUFFER_H

#include <endian.h>

#include "util/sprofgen/base/mem.h"

DEFINE_VEC(sp_buffer, u8);

static inline void sp_buffer__append(struct sp_buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(sp_vec__extend(buffer, size), data, size);
}

/* Appends @text without its terminating NUL. */
static inline void sp_buffer__append_str(struct sp_buffer *buffer, const char *text)
{
	sp_buffer__append(buffer, text, strlen(text));
}

/* Appends the low @size bytes of @value, from 0 to 8, in little-endian order. */
static inline void sp_buffer__append_le(struct sp_buffer *buffer, u64 value, size_t size)
{
	value = htole64(value);
	sp_buffer__append(buffer, &value, size);
}

static inline void sp_buffer__append_uleb128(struct sp_buffer *buffer, u64 value)
{
	sp_vec__reserve(buffer, buffer->nr + 10);
	for (; value >= 0x80; value >>= 7)
		buffer->v[buffer->nr++] = value | 0x80;
	buffer->v[buffer->nr++] = value;
}

/* Several times faster than printf(), which would dominate the time to write a text profile. */
static __always_inline void sp_buffer__append_digits(struct sp_buffer *buffer, u64 value, u32 base)
{
	char digits[20], *first = digits + sizeof(digits);

	do {
		*--first = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	sp_buffer__append(buffer, first, digits + sizeof(digits) - first);
}

static inline void sp_buffer__append_decimal(struct sp_buffer *buffer, u64 value)
{
	sp_buffer__append_digits(buffer, value, 10);
}

static inline void sp_buffer__append_hex(struct sp_buffer *buffer, u64 value)
{
	sp_buffer__append_digits(buffer, value, 16);
}

/* Appends "@line", or "@line.@discriminator" if @discriminator is nonzero, as LLVM writes them. */
static inline void sp_buffer__append_location(struct sp_buffer *buffer, u32 line, u32 discriminator)
{
	sp_buffer__append_decimal(buffer, line);
	if (discriminator) {
		sp_vec__push(buffer, '.');
		sp_buffer__append_decimal(buffer, discriminator);
	}
}

/* Separates the frames of a context string, as in "main:4 @ parse:2.1 @ leaf". */
#define SP_FRAME_SEPARATOR " @ "

/* Appends a frame of a context string that has a location: "@name:@line[.@discriminator]". */
static inline void sp_buffer__append_frame(struct sp_buffer *buffer, const char *name, u32 line,
					   u32 discriminator)
{
	sp_buffer__append_str(buffer, name);
	sp_vec__push(buffer, ':');
	sp_buffer__append_location(buffer, line, discriminator);
}

/* Appends formatted text, truncated to 255 bytes. */
void sp_buffer__printf(struct sp_buffer *buffer, const char *fmt, ...) __printf(2, 3);

#endif /* __SPROFGEN_BASE_BUFFER_H */
