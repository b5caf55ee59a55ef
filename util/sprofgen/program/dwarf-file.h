/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file opened for libdw. A Dwarf handle fills caches as it is used, so each
 * thread needs its own; all of them share one decompressed copy of the file.
 */
#ifndef __SPROFGEN_PROGRAM_DWARF_FILE_H
#define __SPROFGEN_PROGRAM_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/base/cursor.h"

struct sp_dwarf_file {
	const char *path;
	int fd;
	Elf *elf;
	DECLARE_VEC(Dwarf *) handles;
	struct sp_buffer section_names; /* replaces the table of @elf, if it is not empty */
};

/* Both return 0, or a negative errno after a message. Call sp_dwarf_file__close() in any case. */
int sp_dwarf_file__open(struct sp_dwarf_file *file, const char *path, bool lines);
int sp_dwarf_file__add_handle(struct sp_dwarf_file *file);
/* Returns the decompressed section ".@name" or ".z@name". @file must have a handle. */
struct sp_bytes sp_dwarf_file__get_section(const struct sp_dwarf_file *file, const char *name);
/* Has no effect on a zero-initialized @file. */
void sp_dwarf_file__close(struct sp_dwarf_file *file);

#endif /* __SPROFGEN_PROGRAM_DWARF_FILE_H */
