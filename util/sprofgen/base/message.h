/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages for the user. Their names and paths come from recordings and binaries, so control
 * characters are printed as escape sequences and never reach the terminal.
 */
#ifndef __SPROFGEN_BASE_MESSAGE_H
#define __SPROFGEN_BASE_MESSAGE_H

#include <linux/compiler.h>
#include <stdio.h>

/* Prints an error message to standard error, even under -q. Returns @err. */
int sp_error(int err, const char *fmt, ...) __printf(2, 3);
/* As sp_error(), for a caller that returns no errno. */
#define sp_print_error(...) ((void)sp_error(0, __VA_ARGS__))

/*
 * While @message is not NULL, errors are not printed. The first one is stored in *@message, which
 * must initially be NULL, and which the caller frees.
 */
void sp_capture_errors(char **message);

/* Prints a line to standard error, except under -q. */
void sp_note(const char *fmt, ...) __printf(1, 2);
/* Writes @text, with escape sequences for control characters. */
void sp_fputs_escaped(const char *text, FILE *file);

#endif /* __SPROFGEN_BASE_MESSAGE_H */
