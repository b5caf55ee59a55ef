/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that may be profiled if --binary is repeated or names a directory, and the rule for
 * which binaries belong to the user's project if there is no --binary.
 */
#ifndef __SPROFGEN_SESSION_BINARY_SET_H
#define __SPROFGEN_SESSION_BINARY_SET_H

#include "util/sprofgen/binary/image.h"

/**
 * struct sp_binary_file - A member of a binary set.
 * @path: The path as given, or as found under a given directory.
 * @real_path: The result of realpath() for @path.
 * @build_id: Its build ID, which may be empty.
 * @is_explicit: Whether --binary names the file itself, so that it is an error to omit it.
 * @has_dwarf: Whether it has debug info.
 */
struct sp_binary_file {
	char *path, *real_path;
	struct sp_build_id build_id;
	bool is_explicit, has_dwarf;
};

/**
 * struct sp_binary_set - The binaries that several --binary options name. All zeroes is empty.
 * @files: The named files, and the executables, libraries and modules under @directories.
 * @directories: The real path of each named directory.
 * @has_modules: Whether one of @files is a kernel module.
 */
struct sp_binary_set {
	DECLARE_VEC(struct sp_binary_file) files;
	DECLARE_VEC(char *) directories;
	bool has_modules;
};

/* Adds the file or directory @path. Prints a message if it returns a negative errno. */
int sp_binary_set__add(struct sp_binary_set *set, const char *path);
void sp_binary_set__exit(struct sp_binary_set *set);

/* Returns the file for the binary that was mapped from @name, or NULL. @build_id may be empty. */
const struct sp_binary_file *sp_binary_set__find(const struct sp_binary_set *set, const char *name,
						 const struct sp_build_id *build_id);
/* Whether that file exists, or @name is under one of the directories. */
bool sp_binary_set__contains(const struct sp_binary_set *set, const char *name,
			     const struct sp_build_id *build_id);

/* Whether @path is below @directory. Both are absolute and normalized. */
bool sp_is_under_directory(const char *path, const char *directory);
/*
 * Whether the binary that was mapped from @name is outside the distribution's directories, and
 * was built for profiling or debugging. @image is NULL if the file is missing.
 */
bool sp_is_project_binary(const char *name, const struct sp_image *image);

#endif /* __SPROFGEN_SESSION_BINARY_SET_H */
