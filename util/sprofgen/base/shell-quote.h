/* SPDX-License-Identifier: GPL-2.0 */
/* Quoting for the command lines that the user is meant to paste. The caller frees each result. */
#ifndef __SPROFGEN_BASE_SHELL_QUOTE_H
#define __SPROFGEN_BASE_SHELL_QUOTE_H

/* Returns @word as one word of a POSIX shell, with quotes only if it needs them. */
char *sp_shell_quote(const char *word);
/* The same for the absolute form of @path. Standard output, "-", becomes the placeholder FILE. */
char *sp_shell_quote_path(const char *path);

#endif /* __SPROFGEN_BASE_SHELL_QUOTE_H */
