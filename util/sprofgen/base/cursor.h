/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bounds-checked reading of little-endian data. A read past the end, or of a number that overflows,
 * returns 0 and sets @failed, and so do all later reads. A parser therefore tests @failed once for
 * each record, and reports sp_cursor__offset().
 */
#ifndef __SPROFGEN_BASE_CURSOR_H
#define __SPROFGEN_BASE_CURSOR_H

#include <endian.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include <stdint.h>
#include <string.h>

struct sp_bytes {
	const u8 *data;
	size_t size;
};

/**
 * struct sp_cursor - A read position in borrowed data.
 * @data: The start of the data.
 * @offset: The offset of the next byte to read.
 * @end: The offset at which the readable data ends.
 * @failed: Whether a read has failed. @offset no longer advances then.
 */
struct sp_cursor {
	const u8 *data;
	size_t offset, end;
	bool failed;
};

static inline struct sp_cursor sp_cursor__from_bytes(struct sp_bytes bytes)
{
	return (struct sp_cursor){ .data = bytes.data, .end = bytes.size };
}

static inline size_t sp_cursor__offset(const struct sp_cursor *cursor)
{
	return cursor->offset;
}

static inline size_t sp_cursor__remaining(const struct sp_cursor *cursor)
{
	return cursor->end - cursor->offset;
}

static inline u64 sp_cursor__fail(struct sp_cursor *cursor)
{
	cursor->failed = true;
	cursor->end = cursor->offset;
	return 0;
}

/* Consumes @size bytes and returns their address, or NULL if fewer remain. */
static inline const u8 *sp_cursor__read_bytes(struct sp_cursor *cursor, u64 size)
{
	if (unlikely(size > sp_cursor__remaining(cursor) || cursor->failed)) {
		sp_cursor__fail(cursor);
		return NULL;
	}
	cursor->offset += size;
	return cursor->data + cursor->offset - size;
}

/* Limits the readable data to the next @size bytes. */
static inline void sp_cursor__set_limit(struct sp_cursor *cursor, u64 size)
{
	if (size > sp_cursor__remaining(cursor))
		sp_cursor__fail(cursor);
	else
		cursor->end = cursor->offset + size;
}

/* Reads a NUL-terminated string. Returns "" on failure. */
static inline const char *sp_cursor__read_str(struct sp_cursor *cursor)
{
	size_t remaining = sp_cursor__remaining(cursor);
	size_t len = remaining ? strnlen((const char *)cursor->data + cursor->offset, remaining) :
				 0;

	return (const char *)sp_cursor__read_bytes(cursor, len + 1) ?: "";
}

/* Reads an unsigned number of @size bytes, from 1 to 8. */
static inline u64 sp_cursor__read_le(struct sp_cursor *cursor, size_t size)
{
	const u8 *bytes = sp_cursor__read_bytes(cursor, size);
	u64 value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return le64toh(value);
}

static inline u64 sp_cursor__read_leb128(struct sp_cursor *cursor, bool is_signed)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64 && sp_cursor__remaining(cursor); shift += 7) {
		u8 byte = cursor->data[cursor->offset++];

		/* The tenth byte holds one bit, or its sign extension. */
		if (shift == 63 && byte && byte != (is_signed ? 0x7f : 1))
			break;
		value |= (u64)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift < 63)
			value |= ~0ULL << (shift + 7);
		return value;
	}
	return sp_cursor__fail(cursor);
}

static inline u64 sp_cursor__read_uleb128(struct sp_cursor *cursor)
{
	return sp_cursor__read_leb128(cursor, false);
}

static inline s64 sp_cursor__read_sleb128(struct sp_cursor *cursor)
{
	return sp_cursor__read_leb128(cursor, true);
}

static inline u32 sp_cursor__read_uleb128_u32(struct sp_cursor *cursor)
{
	u64 value = sp_cursor__read_uleb128(cursor);

	return value > UINT32_MAX ? sp_cursor__fail(cursor) : value;
}

#endif /* __SPROFGEN_BASE_CURSOR_H */
