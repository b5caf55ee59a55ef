// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/line-reader.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/ctype.h>
#include <linux/string.h>
#include <stdarg.h>

#include "util/sprofgen/base/message.h"

#define MAX_LINE_SIZE (16 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void report_read_error(struct sp_line_reader *reader)
{
	reader->err = sp_error(-EIO, "cannot read %s: %m", reader->name);
}

void sp_line_reader__open(struct sp_line_reader *reader, const char *path)
{
	*reader = (struct sp_line_reader){
		.file = strcmp(path, "-") ? fopen(path, "re") : stdin,
		.name = path,
	};
	if (!reader->file)
		report_read_error(reader);
}

int sp_line_reader__close(struct sp_line_reader *reader)
{
	if (reader->file && reader->file != stdin)
		fclose(reader->file);
	sp_vec__free(&reader->line);
	return reader->err;
}

void sp_line_reader__fail(struct sp_line_reader *reader, const char *fmt, ...)
{
	char text[2 * PATH_MAX];
	va_list args;

	if (reader->err)
		return;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	reader->err =
		sp_error(-EINVAL, "%s, line %zu: %s", reader->name, reader->line_number, text);
}

static bool read_raw_line(struct sp_line_reader *reader)
{
	int c;

	reader->line.nr = 0;
	reader->line_number++;
	while ((c = getc_unlocked(reader->file)) > 0 && c != '\n' && c != '\r' &&
	       reader->line.nr < MAX_LINE_SIZE)
		sp_vec__push(&reader->line, c);
	if (c == '\r') {
		int next = getc_unlocked(reader->file);

		if (next != '\n')
			ungetc(next, reader->file);
	}
	if (!c)
		sp_line_reader__fail(
			reader, "this is binary data or UTF-16. Give a text file, saved as UTF-8");
	if (reader->line.nr == MAX_LINE_SIZE)
		sp_line_reader__fail(reader, "the line exceeds the limit of 16 MiB");
	if (ferror(reader->file))
		report_read_error(reader);
	reader->lacks_newline = c == EOF;
	sp_vec__push(&reader->line, 0);
	return !reader->err && (c != EOF || reader->line.nr > 1);
}

/* A spreadsheet's error value, such as #N/A or #DIV/0!, is invalid data and not a comment. */
static bool is_comment(const char *line)
{
	return *line == '#' && fnmatch("#@(N/A|+([A-Z/0])[?!])?([,;\t]*)", line, FNM_EXTMATCH);
}

char *sp_line_reader__read_line(struct sp_line_reader *reader)
{
	while (!reader->err && read_raw_line(reader)) {
		char *line = (char *)reader->line.v, *end = line + reader->line.nr - 1;

		if (strstarts(line, BYTE_ORDER_MARK))
			line += strlen(BYTE_ORDER_MARK);
		/* strim() would remove the byte 0xa0 from the end of a UTF-8 name. */
		line += strspn(line, " \t");
		while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
			*--end = '\0';
		if (!*line || is_comment(line))
			continue;
		if (!reader->requires_newline || !reader->lacks_newline)
			return line;
		sp_line_reader__fail(
			reader,
			"'%.60s' has no newline, so the file is truncated. If the line is complete, append a newline",
			line);
	}
	return NULL;
}

bool sp_parse_number(const char **text, int base, u64 *value)
{
	char *end;

	if (!(base == 16 ? isxdigit(**text) : isdigit(**text)))
		return false;
	errno = 0;
	*value = strtoull(*text, &end, base);
	*text = end;
	return !errno;
}
