// SPDX-License-Identifier: GPL-2.0
/* The envelope of an aggregate: magic, version, size, compressed body and checksum. */
#include "util/sprofgen/format/aggregate-file.h"

#include <errno.h>
#include <zlib.h>
#include <zstd.h>

#include "util/sprofgen/base/message.h"

#define VERSION 1
#define MAGIC_SIZE (sizeof(SP_AGGREGATE_MAGIC) - 1)
#define HEADER_SIZE (MAGIC_SIZE + 4 + 4)
#define CHECKSUM_SIZE 4
#define MAX_BODY_SIZE (2ULL << 30)
#define CHUNK_SIZE ((size_t)1 << 20)

/* Level 16 saves 5% of the size over level 9, and takes seven times as long. */
static int get_compression_level(size_t size)
{
	return size <= CHUNK_SIZE ? 16 : 9;
}

int sp_aggregate__write(const struct sp_aggregate *aggregate, struct sp_output *output)
{
	struct sp_buffer body = {}, frame = {}, *file = &output->buffer;
	int err = 0;

	sp_aggregate__encode(aggregate, &body);
	if (body.nr > MAX_BODY_SIZE) {
		err = sp_error(
			-EFBIG,
			"the counts for %s exceed the limit of 2 GiB. Aggregate each binary separately with --binary, or use --ignore-stack-samples",
			output->name);
		goto out;
	}
	sp_vec__reserve(&frame, ZSTD_compressBound(body.nr));
	frame.nr =
		ZSTD_compress(frame.v, frame.cap, body.v, body.nr, get_compression_level(body.nr));
	if (ZSTD_isError(frame.nr)) {
		err = sp_error(-ENOMEM, "cannot compress %s: %s", output->name,
			       ZSTD_getErrorName(frame.nr));
		goto out;
	}
	sp_buffer__append_str(file, SP_AGGREGATE_MAGIC);
	sp_buffer__append_le(file, VERSION, 4);
	sp_buffer__append_le(file, frame.nr, 4);
	sp_buffer__append(file, frame.v, frame.nr);
	sp_buffer__append_le(file, crc32_z(0, file->v, file->nr), CHECKSUM_SIZE);
out:
	sp_vec__free(&body);
	sp_vec__free(&frame);
	return err;
}

/*
 * Reads until @buffer has @size bytes, in chunks, because a corrupt @size may far exceed the file.
 */
static bool read_up_to(struct sp_buffer *buffer, FILE *file, size_t size)
{
	while (buffer->nr < size && !feof(file) && !ferror(file)) {
		size_t chunk_size = min(size - buffer->nr, CHUNK_SIZE);

		sp_vec__reserve(buffer, buffer->nr + chunk_size);
		buffer->nr += fread(buffer->v + buffer->nr, 1, chunk_size, file);
	}
	return buffer->nr == size;
}

static u32 get_u32_at(const struct sp_buffer *buffer, size_t offset)
{
	struct sp_cursor cursor = sp_cursor__from_bytes((struct sp_bytes){ buffer->v, buffer->nr });

	sp_cursor__read_bytes(&cursor, offset);
	return sp_cursor__read_le(&cursor, 4);
}

static int report_corruption(const char *name, const char *cause)
{
	return sp_error(
		-EINVAL,
		"%s is a corrupt aggregate: %s. Copy it again, or aggregate its recordings again",
		name, cause);
}

static int read_envelope(struct sp_buffer *raw, FILE *file, const char *name)
{
	bool is_complete = read_up_to(raw, file, HEADER_SIZE), is_intact;
	size_t end = HEADER_SIZE + get_u32_at(raw, MAGIC_SIZE + 4);
	u32 version = get_u32_at(raw, MAGIC_SIZE);

	if (raw->nr && memcmp(raw->v, SP_AGGREGATE_MAGIC, min(raw->nr, MAGIC_SIZE)))
		return report_corruption(name, "the magic number is wrong");
	is_complete = is_complete && read_up_to(raw, file, end + CHECKSUM_SIZE);
	if (ferror(file))
		return sp_error(-EIO, "cannot read %s: %m", name);
	is_intact = is_complete && get_u32_at(raw, end) == crc32_z(0, raw->v, end);
	if (version > VERSION)
		return sp_error(
			-EPROTONOSUPPORT,
			"%s is %san aggregate of a newer version, %u; this perf reads up to version %u. Use a newer perf",
			name, is_intact ? "" : "corrupt, or ", version, VERSION);
	if (!is_complete)
		return report_corruption(name, "it is truncated");
	return is_intact && version ? 0 : report_corruption(name, "its checksum is wrong");
}

static int decompress_and_decode(struct sp_aggregate *aggregate, const u8 *frame, size_t frame_size,
				 const char *name)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame, frame_size);
	u8 *body;
	int err;

	if (size > MAX_BODY_SIZE)
		return report_corruption(name,
					 "its size is missing, or exceeds the limit of 2 GiB");
	body = sp_new_array(body, size);
	if (ZSTD_decompress(body, size, frame, frame_size) == size)
		err = sp_aggregate__decode(aggregate, (struct sp_bytes){ body, size }, name);
	else
		err = report_corruption(name, "it does not decompress");
	free(body);
	return err;
}

int sp_aggregate__read(struct sp_aggregate *aggregate, FILE *file, const char *name)
{
	struct sp_buffer raw = {};
	int err;

	memset(aggregate, 0, sizeof(*aggregate));
	err = read_envelope(&raw, file, name);
	if (!err)
		err = decompress_and_decode(aggregate, raw.v + HEADER_SIZE,
					    raw.nr - HEADER_SIZE - CHECKSUM_SIZE, name);
	sp_vec__free(&raw);
	return err;
}
