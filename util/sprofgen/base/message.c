// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/message.h"

#include <limits.h>
#include <linux/types.h>
#include <stdarg.h>
#include <string.h>

#include "util/debug.h"

/* Protected by the lock of stderr. */
static char **captured_error;

void sp_fputs_escaped(const char *text, FILE *file)
{
	for (const u8 *c = (const u8 *)text; *c; c++) {
		size_t len = 0;

		/* Writing plain characters singly would dominate the time of a long report. */
		while (c[len] >= ' ' && c[len] < 0x7f)
			len++;
		fwrite(c, 1, len, file);
		c += len;
		if (!*c)
			break;
		/* U+0080 to U+009F are control characters too. */
		if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0)
			fprintf(file, "\\u%04x", *++c);
		else if (*c < ' ' || *c == 0x7f)
			fprintf(file, "\\x%02x", *c);
		else
			fputc(*c, file);
	}
}

static __printf(2, 0) void print_line(bool is_error, const char *fmt, va_list args)
{
	char line[3 * PATH_MAX];

	vsnprintf(line, sizeof(line), fmt, args);
	flockfile(stderr);
	if (!is_error || !captured_error) {
		fputs(is_error ? "perf sprofgen: " : "", stderr);
		sp_fputs_escaped(line, stderr);
		fputc('\n', stderr);
	} else if (!*captured_error) {
		*captured_error = strdup(line);
	}
	funlockfile(stderr);
}

void sp_capture_errors(char **message)
{
	captured_error = message;
}

int sp_error(int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line(/*is_error=*/true, fmt, args);
	va_end(args);
	return err;
}

void sp_note(const char *fmt, ...)
{
	va_list args;

	if (quiet)
		return;
	va_start(args, fmt);
	print_line(/*is_error=*/false, fmt, args);
	va_end(args);
}
