/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers over libelf that open a file and look up its sections. */
#ifndef __SPROFGEN_BINARY_ELF_FILE_H
#define __SPROFGEN_BINARY_ELF_FILE_H

#include <gelf.h>

#include "util/sprofgen/base/cursor.h"

/*
 * Returns a private, writable mapping of @fd, or NULL if the file is corrupt. Decompresses xz,
 * gzip and zstd files, such as installed kernel modules. The caller calls elf_end().
 */
struct Elf *sp_elf__begin(int fd);

/* Returns "" if the name is unreadable. */
const char *sp_elf__get_section_name(Elf *elf, const GElf_Shdr *shdr);
/* Returns the first section @name that has contents and fills in @shdr, or returns NULL. */
Elf_Scn *sp_elf__find_section(Elf *elf, const char *name, GElf_Shdr *shdr);
/* Both return the decompressed contents of a section; data is NULL if there are none. */
struct sp_bytes sp_elf__get_section_data(Elf_Scn *scn, const GElf_Shdr *shdr);
struct sp_bytes sp_elf__get_section(Elf *elf, const char *name);

static inline Elf_Scn *sp_elf__next_section(Elf *elf, Elf_Scn *scn, GElf_Shdr *shdr)
{
	scn = elf_nextscn(elf, scn);
	return gelf_getshdr(scn, shdr) ? scn : NULL;
}

#define sp_elf__for_each_section(scn, shdr, elf)                           \
	for (__auto_type scn = sp_elf__next_section(elf, NULL, shdr); scn; \
	     scn = sp_elf__next_section(elf, scn, shdr))

#endif /* __SPROFGEN_BINARY_ELF_FILE_H */
