/* SPDX-License-Identifier: GPL-2.0 */
/* Resolves the name of an output to the file that it changes, and to how it must be written. */
#ifndef __SPROFGEN_BASE_OUTPUT_PATH_H
#define __SPROFGEN_BASE_OUTPUT_PATH_H

#include <stdbool.h>
#include <sys/stat.h>

/* The identity of an existing file. All zeroes stands for no file. */
struct sp_file_id {
	dev_t device;
	ino_t inode;
};

static inline struct sp_file_id sp_file_id__from_stat(const struct stat *st)
{
	return (struct sp_file_id){ .device = st->st_dev, .inode = st->st_ino };
}

static inline bool sp_file_id__equal(struct sp_file_id a, struct sp_file_id b)
{
	return a.device == b.device && a.inode == b.inode;
}

/* Whether the paths @a and @b both exist, and are one file. */
bool sp_is_same_file(const char *a, const char *b);

enum sp_destination_kind {
	SP_DESTINATION_REPLACE,		/* a regular or new file: rename a temporary file */
	SP_DESTINATION_DESCRIPTOR,	/* "-", /dev/stdout or /dev/fd/N: write to the descriptor */
	SP_DESTINATION_APPEND,		/* a device, a FIFO or another process's descriptor */
};

/**
 * struct sp_destination - where an output goes
 * @kind: how to write it
 * @path: the absolute path after following symbolic links, even dangling ones; NULL for "-"
 * @fd: the descriptor, for SP_DESTINATION_DESCRIPTOR
 * @exists: whether @file and @mode describe an existing file
 * @file: its identity
 * @mode: its type and permissions
 */
struct sp_destination {
	enum sp_destination_kind kind;
	char *path;
	int fd;
	bool exists;
	struct sp_file_id file;
	mode_t mode;
};

/* Returns a negative errno, without a message. Needs sp_destination__exit() either way. */
int sp_destination__init(struct sp_destination *destination, const char *name);
void sp_destination__exit(struct sp_destination *destination);

/* Whether outputs to @a and @b would overwrite or interleave with each other. */
bool sp_destination__collides(const struct sp_destination *a, const struct sp_destination *b);

#endif /* __SPROFGEN_BASE_OUTPUT_PATH_H */
