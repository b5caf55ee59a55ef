// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/input/input-type.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/format/aggregate-file.h"
#include "util/sprofgen/format/stored-profile.h"

/* The first line of a text profile can be a long context. A pipe holds this much by default. */
#define PEEK_SIZE (64 * 1024)

/* Reads without consuming, because perf's reader needs the descriptor at its initial position. */
static ssize_t peek_bytes(int fd, const struct stat *st, char *bytes, size_t size)
{
	ssize_t nr_read;
	int copy[2];

	if (S_ISSOCK(st->st_mode))
		return recv(fd, bytes, size, MSG_PEEK);
	if (!S_ISFIFO(st->st_mode))
		return pread(fd, bytes, size, lseek(fd, 0, SEEK_CUR));
	if (pipe(copy))
		return -1;
	nr_read = tee(fd, copy[1], size, 0);
	if (nr_read > 0)
		nr_read = read(copy[0], bytes, nr_read);
	close(copy[0]);
	close(copy[1]);
	return nr_read;
}

/* @text holds the first @size bytes of the file, and a NUL. */
static int reject_known_file(const char *path, const char *text, size_t size)
{
	static const struct {
		const char *pattern, *type, *remedy;
	} types[] = {
		{ ELFMAG "*", "an ELF file", "Pass a binary with --binary" },
		{ "\377lprofi*", "an instrumentation profile", "Pass it to the compiler" },
		{ "\201rforpl\377*", "a raw instrumentation profile", "Pass it to llvm-profdata" },
		{ "*( )+([0-9])\n*( )+([0-9a-f])-+([0-9a-f]):*", "an unsymbolized profile",
		  "Pass it with --unsymbolized-profile" },
		{ "\\[*([!\n])]\n*( )+([0-9])\n*", "an unsymbolized profile",
		  "Pass it with --unsymbolized-profile" },
		{ "[BEFRST] +([!\n])\n[BEFRST] *", "a profile for BOLT",
		  "Pass it to perf2bolt --pa" },
	};
	enum sp_profile_format format;
	char start[1024];

	format = sp_profile_format__detect(
		(struct sp_bytes){ .data = (const u8 *)text, .size = size });
	if (format != SP_FORMAT_UNKNOWN)
		return sp_error(
			-EINVAL,
			"%s is a sample profile (%s), not a recording. Read it with 'perf sprofgen show', 'check', 'diff' or 'merge'",
			path, sp_profile_format__get_name(format));
	snprintf(start, sizeof(start), "%.*s", (int)sizeof(start) - 1, text);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!fnmatch(types[i].pattern, start, FNM_EXTMATCH))
			return sp_error(-EINVAL, "%s is %s, not a recording. %s", path,
					types[i].type, types[i].remedy);
	}
	return 0;
}

int sp_open_if_aggregate(const char *path, FILE **aggregate)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat st = {};
	ssize_t size;
	char *text;
	int err = 0;

	*aggregate = NULL;
	if (fd < 0)
		return 0;
	text = sp_calloc(PEEK_SIZE + 1, 1);
	size = fstat(fd, &st) ? -1 : peek_bytes(fd, &st, text, PEEK_SIZE);
	/* A pipe may have delivered only a part of the magic number so far. */
	if (size > 0 &&
	    !memcmp(text, SP_AGGREGATE_MAGIC, min_t(size_t, size, strlen(SP_AGGREGATE_MAGIC))))
		*aggregate = fdopen(fd, "r");
	else if (size > 0)
		err = reject_known_file(is_stdin ? "standard input" : path, text, size);
	free(text);
	if (*aggregate)
		return 0;
	close(fd);
	if (!err && !is_stdin && S_ISFIFO(st.st_mode))
		return sp_error(
			-ESPIPE,
			"%s is a pipe that holds no aggregate. Give a piped recording on standard input, with -i -",
			path);
	return err;
}
