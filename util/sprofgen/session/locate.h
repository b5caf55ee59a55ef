/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the files of a build in the paths that perf searches. It never returns another build. */
#ifndef __SPROFGEN_SESSION_LOCATE_H
#define __SPROFGEN_SESSION_LOCATE_H

#include "util/sprofgen/program/program.h"
#include "util/sprofgen/session/file-identity.h"

/* The name of the kernel's target. Other target names are absolute paths or end in ".ko". */
#define SP_VMLINUX "vmlinux"

/*
 * The next four functions open a binary to count samples in. The caller closes the result. On
 * failure they return NULL, and may set @error_message, which the caller frees.
 */
struct sp_image *sp_locate__open(const char *path, char **error_message);
/* Finds the binary that was mapped from @name. @identity may be empty. */
struct sp_image *sp_locate__binary(const char *name, const struct sp_file_identity *identity,
				   char **error_message);
/* Finds the vmlinux of the kernel @release, which is NULL if unknown. */
struct sp_image *sp_locate__vmlinux(const char *release, const struct sp_build_id *build_id,
				    char **error_message);
/* Finds the module @name. Also searches the build tree of @vmlinux, unless that is NULL. */
struct sp_image *sp_locate__module(const char *name, const struct sp_image *vmlinux,
				   const struct sp_build_id *build_id, char **error_message);
/* Returns the length of @path without its compression suffix, or 0 if it is not a module. */
int sp_locate__module_len(const char *path);

/**
 * sp_locate__debug_files() - Open the separate debug file and the dwz file of a binary.
 * @files: Its image is the binary. Receives the other files, which the caller releases with
 *	   sp_locate__close_debug_files(), also after an error.
 * @name: The path that the binary was mapped from.
 * @debug_path: The value of --debug-binary, or NULL.
 *
 * Return: 0, also if there is no debug info, or a negative errno after printing a message.
 */
int sp_locate__debug_files(struct sp_binary_files *files, const char *name, const char *debug_path);
void sp_locate__close_debug_files(struct sp_binary_files *files);

#endif /* __SPROFGEN_SESSION_LOCATE_H */
