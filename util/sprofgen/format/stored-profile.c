// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/format/stored-profile.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/sprofgen/base/line-reader.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/format/aggregate-file.h"
#include "util/sprofgen/format/gcov-tags.h"
#include "util/sprofgen/format/llvm-extbinary.h"
#include "util/sprofgen/format/llvm.h"
#include "util/sprofgen/format/profile-reader.h"
#include "util/sprofgen/profile/passes.h"

#define CHUNK_SIZE (1UL << 20)
/* A file with a NUL in this many leading bytes is not text. */
#define TEXT_PROBE_SIZE 256UL

static enum sp_profile_format detect_binary_format(struct sp_bytes bytes)
{
	struct sp_cursor llvm = sp_cursor__from_bytes(bytes), gcc = llvm;
	u64 magic = sp_cursor__read_uleb128(&llvm);

	if (magic == SP_EXTBINARY_MAGIC)
		return SP_FORMAT_EXTBINARY;
	if (magic == SP_LLVM_BINARY_MAGIC)
		return SP_FORMAT_BINARY;
	return sp_cursor__read_le(&gcc, 4) == SP_GCOV_MAGIC ? SP_FORMAT_GCC : SP_FORMAT_UNKNOWN;
}

static bool is_binary_data(struct sp_bytes bytes)
{
	return bytes.size && memchr(bytes.data, 0, min(bytes.size, TEXT_PROBE_SIZE));
}

enum sp_profile_format sp_profile_format__detect(struct sp_bytes bytes)
{
	enum sp_profile_format format = detect_binary_format(bytes);

	if (!bytes.size)
		return SP_FORMAT_UNKNOWN;
	/* GCC's magic number is the text "adcg", with which a function name can start. */
	return !is_binary_data(bytes) && sp_starts_with_text_header(bytes) ? SP_FORMAT_TEXT :
									     format;
}

const char *sp_profile_format__get_name(enum sp_profile_format format)
{
	static const char *const names[] = {
		[SP_FORMAT_UNKNOWN] = "unknown", [SP_FORMAT_EXTBINARY] = "extbinary",
		[SP_FORMAT_BINARY] = "binary",	 [SP_FORMAT_TEXT] = "text",
		[SP_FORMAT_GCC] = "gcc",
	};

	return names[format];
}

/* Returns what @bytes is the start of, if that cannot be a sample profile; otherwise NULL. */
static const char *describe_other_file(struct sp_bytes bytes)
{
	static const struct {
		const char *magic, *description;
	} kinds[] = {
		{ "PERFILE2", "a recording. Convert it with 'perf sprofgen -i FILE'" },
		{ SP_AGGREGATE_MAGIC, "an aggregate. Convert it with 'perf sprofgen -i FILE'" },
		{ ELFMAG, "an ELF file" },
		{ "\x81rforpl\xff", "a raw instrumentation profile" },
		{ "\xfflprofi\x81", "an instrumentation profile" },
		{ "\x1f\x8b", "compressed with gzip. Decompress it first" },
		{ "\x28\xb5\x2f\xfd", "compressed with zstd. Decompress it first" },
		{ "\3757zXZ", "compressed with xz. Decompress it first" },
		{ "\xff\xfe", "UTF-16 text. Save it as UTF-8" },
		{ "\xfe\xff", "UTF-16 text. Save it as UTF-8" },
		{ "version https://git-lfs", "a Git LFS pointer. Run 'git lfs pull'" },
	};

	if (!bytes.size)
		return "empty";
	if (detect_binary_format(bytes))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (bytes.size >= strlen(kinds[i].magic) &&
		    !memcmp(bytes.data, kinds[i].magic, strlen(kinds[i].magic)))
			return kinds[i].description;
	}
	return is_binary_data(bytes) ? "UTF-16 text, or binary data of an unknown format" : NULL;
}

void sp_stored_profile__init(struct sp_stored_profile *stored, const char *path)
{
	*stored = (struct sp_stored_profile){ .path = path };
	sp_profile__init(&stored->profile, &stored->names);
}

void sp_stored_profile__exit(struct sp_stored_profile *stored)
{
	sp_profile__exit(&stored->profile);
	sp_string_pool__exit(&stored->names);
	sp_gcov_metadata__exit(&stored->gcov);
}

/* No language has a function name of only digits, so such a name is a GUID in any LLVM format. */
static void find_guid_names(struct sp_stored_profile *stored)
{
	for (u32 id = 1; id < sp_string_pool__id_limit(&stored->names); id++) {
		struct sp_pooled_string *name = &stored->names.strings.v[id];
		const char *text = name->text;
		u64 guid;

		if (sp_parse_number(&text, 10, &guid) && *text == '\0' && guid) {
			name->guid = guid;
			stored->uses_md5 = true;
		}
	}
}

int sp_stored_profile__parse(struct sp_stored_profile *stored, const char *path,
			     struct sp_bytes bytes)
{
	const char *other_file = describe_other_file(bytes);
	struct sp_profile_reader reader;
	int err;

	sp_stored_profile__init(stored, path);
	if (other_file)
		return sp_error(-EINVAL, "%s is not a sample profile: it is %s", path, other_file);
	/* For other text, the reader reports which line is invalid. */
	stored->format = sp_profile_format__detect(bytes) ?: SP_FORMAT_TEXT;
	sp_profile_reader__init(&reader, stored, bytes);
	if (stored->format == SP_FORMAT_TEXT)
		sp_read_text(&reader);
	else if (stored->format == SP_FORMAT_GCC)
		sp_read_gcov(&reader);
	else
		sp_read_extbinary(&reader);
	err = sp_profile_reader__finish(&reader);
	if (err)
		return err;
	if (!sp_profile__next_sampled(&stored->profile, 0))
		return sp_error(-ENODATA, "%s has no function profiles", path);
	if (stored->format != SP_FORMAT_GCC)
		find_guid_names(stored);
	return 0;
}

/* Stops early in a file that is no profile. Returns a negative errno, without a message. */
static int read_file(struct sp_buffer *contents, int fd)
{
	struct stat st;

	if (fstat(fd, &st))
		return -errno;
	while (true) {
		struct sp_bytes bytes;
		ssize_t nr_read;

		sp_vec__reserve(contents, contents->nr + CHUNK_SIZE);
		nr_read = read(fd, contents->v + contents->nr, contents->cap - contents->nr);
		if (nr_read <= 0)
			return nr_read ? -errno : 0;
		contents->nr += nr_read;
		bytes = (struct sp_bytes){ .data = contents->v, .size = contents->nr };
		if (bytes.size >= TEXT_PROBE_SIZE && describe_other_file(bytes))
			return 0;
		if (max_t(u64, contents->nr, st.st_size) > SP_MAX_PROFILE_SIZE)
			return -EFBIG;
		sp_vec__reserve(contents, st.st_size + CHUNK_SIZE);
	}
}

int sp_stored_profile__read(struct sp_stored_profile *stored, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	const char *name = is_stdin ? "standard input" : path;
	struct sp_buffer contents = {};
	int err = fd < 0 ? -errno : read_file(&contents, fd);

	if (fd >= 0)
		close(fd);
	if (err) {
		sp_stored_profile__init(stored, name);
		sp_print_error("cannot read %s: %s", name,
			       err == -EFBIG ? "it exceeds the limit of 4 GiB" : strerror(-err));
	} else {
		err = sp_stored_profile__parse(
			stored, name, (struct sp_bytes){ .data = contents.v, .size = contents.nr });
	}
	sp_vec__free(&contents);
	return err;
}

int sp_stored_profile__write(struct sp_stored_profile *stored, struct sp_output *output,
			     unsigned int jobs)
{
	const struct sp_extbinary_config config = {
		.use_md5 = stored->uses_md5,
		.compress = stored->compressed,
		.has_hashed_unique_suffixes = stored->uses_md5 && stored->has_unique_suffixes,
		.partial = stored->partial,
		.jobs = jobs,
	};

	sp_profile__finalize(&stored->profile);
	if (stored->format == SP_FORMAT_TEXT)
		return sp_write_text(output, &stored->profile);
	if (stored->format != SP_FORMAT_GCC)
		return sp_write_extbinary(output, &stored->profile, &config);
	sp_write_gcov(output, &stored->profile, &stored->gcov);
	return 0;
}
