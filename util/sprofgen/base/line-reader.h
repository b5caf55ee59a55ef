/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the lines of a UTF-8 text file, with any line ending and an optional byte order mark. */
#ifndef __SPROFGEN_BASE_LINE_READER_H
#define __SPROFGEN_BASE_LINE_READER_H

#include <stdio.h>

#include "util/sprofgen/base/buffer.h"

/**
 * struct sp_line_reader - an open text file
 * @file: the stream
 * @name: its name in messages; not owned
 * @requires_newline: set by the caller if a final line without a newline means truncation
 * @lacks_newline: the current line ended at the end of the file
 * @line_number: the number of the current line, from 1
 * @line: the current line
 * @err: 0, or a negative errno once a message has been printed
 */
struct sp_line_reader {
	FILE *file;
	const char *name;
	bool requires_newline, lacks_newline;
	size_t line_number;
	struct sp_buffer line;
	int err;
};

/* @path is "-" for standard input. After a failure, @reader->err is set and there are no lines. */
void sp_line_reader__open(struct sp_line_reader *reader, const char *path);
/* Returns @reader->err. */
int sp_line_reader__close(struct sp_line_reader *reader);

/*
 * Returns the next line that is neither blank nor a # comment, without leading and trailing spaces.
 * It is valid until the next call. Returns NULL at the end of the file, or after an error.
 */
char *sp_line_reader__read_line(struct sp_line_reader *reader);
/* Prints an error with the file name and line number, unless there was an earlier error. */
void sp_line_reader__fail(struct sp_line_reader *reader, const char *fmt, ...) __printf(2, 3);

/* Parses an unsigned number in @base, 10 or 16, at *@text, and advances *@text past it. */
bool sp_parse_number(const char **text, int base, u64 *value);

#endif /* __SPROFGEN_BASE_LINE_READER_H */
