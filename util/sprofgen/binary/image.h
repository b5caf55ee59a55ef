/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A mapped and validated ELF file. With program/, it corresponds to llvm-profgen's ProfiledBinary.
 *
 * A code address is stored everywhere as a "pc": a 32-bit offset from sp_image.base. A pc is the
 * same in every process and on every host, and in a binary, its stripped copy and its debug file.
 */
#ifndef __SPROFGEN_BINARY_IMAGE_H
#define __SPROFGEN_BINARY_IMAGE_H

#include <gelf.h>

#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/base/cursor.h"
#include "util/sprofgen/binary/arch.h"
#include "util/sprofgen/binary/patches.h"

/* Values below SP_PC_FIRST are never the pc of an instruction. */
#define SP_PC_NONE 0U
#define SP_PC_OUTSIDE 1U /* any address outside this binary's code */
#define SP_PC_FIRST 4096U /* start of the first page of code */

/* The number of build ID bytes that perf records. */
#define SP_BUILD_ID_SIZE 20

/**
 * struct sp_build_id - a build ID or code hash, with its printable form
 * @data: the bytes, zero-padded as in old recordings
 * @size: number of valid bytes, or 0 if there is no build ID
 * @text: the valid bytes in hexadecimal
 *
 * It does not embed perf's struct build_id, whose header includes perf's machine and tool types.
 */
struct sp_build_id {
	u8 data[SP_BUILD_ID_SIZE];
	u8 size;
	char text[2 * SP_BUILD_ID_SIZE + 1];
};

void sp_build_id__init(struct sp_build_id *id, const void *data, size_t size);

static inline bool sp_build_id__equal(const struct sp_build_id *a, const struct sp_build_id *b)
{
	return !memcmp(a->data, b->data, sizeof(a->data));
}

/* @size bytes of code at @pc, stored at @offset in the file. */
struct sp_code_range {
	u32 pc, size;
	u64 offset;
};

/**
 * struct sp_image - an ELF file
 * @path: the path that it was opened from; owned
 * @elf: its libelf handle
 * @file: its contents, valid until sp_image__close()
 * @build_id: its GNU build ID
 * @machine: its EM_* value
 * @is_executable: it is a program, not a shared library
 * @is_module: it is a kernel module; see module.h
 * @has_orc: it has ORC unwind tables, so kernel callchains omit no caller
 * @iplt_is_code: decode @iplt like any other code
 * @ignore_pauth_branches: treat branches with pointer authentication as outside the binary
 * @base: link-time address of pc 0
 * @pc_limit: exclusive upper bound of every pc
 * @segments: the executable segments
 * @text: the code sections except the PLT, sorted by pc; empty in a debug file
 * @iplt: lld's PLT entries for indirect functions
 * @patches: thunks and static keys; empty before sp_patches__scan()
 * @probe_sections: for a module, all .pseudo_probe and all .pseudo_probe_desc sections, joined
 */
struct sp_image {
	char *path;
	Elf *elf;
	struct sp_bytes file;
	struct sp_build_id build_id;
	u16 machine;
	bool is_executable;
	bool is_module;
	bool has_orc;
	bool iplt_is_code;
	bool ignore_pauth_branches;
	u64 base;
	u32 pc_limit;
	DECLARE_VEC(struct sp_code_range) segments;
	DECLARE_VEC(struct sp_code_range) text;
	struct sp_code_range iplt;
	struct sp_patches patches;
	struct sp_buffer probe_sections[2];
};

/* On failure, returns NULL and sets @error to a static string. Prints nothing. */
struct sp_image *sp_image__open(const char *path, const char **error);
void sp_image__close(struct sp_image *image);

/* Like sp_elf__get_section(), but joins the probe sections of a module. */
struct sp_bytes sp_image__get_section(const struct sp_image *image, const char *name);
/* Returns the bytes from @address to the end of its section, or none if no section contains it. */
struct sp_bytes sp_image__get_bytes_at(const struct sp_image *image, u64 address);
bool sp_image__has_section(const struct sp_image *image, const char *name);
bool sp_image__has_dwarf(const struct sp_image *image);
/* Returns the name of the dwz file that the DWARF of @image needs, and sets @id; or NULL. */
const char *sp_image__get_supplementary_link(const struct sp_image *image, struct sp_build_id *id);
/* Returns a hash of the code, which stripping preserves. It is empty if there is a build ID. */
struct sp_build_id sp_image__compute_code_hash(const struct sp_image *image);

/* Visits the defined symbols of .symtab, or else of .dynsym. */
void sp_image__visit_symbols(const struct sp_image *image,
			     void (*visit)(void *arg, const GElf_Sym *sym, const char *name),
			     void *arg);
/* Visits the function starts in the unwind tables, which a stripped file still has. */
void sp_image__visit_eh_frames(const struct sp_image *image, void (*visit)(void *arg, u32 pc),
			       void *arg);

/* Fills in @image->patches. Calls after the first have no effect. */
void sp_patches__scan(struct sp_image *image, bool in_kernel);
/* Replaces @insn, decoded from the file at @pc, with the instruction that it implements. */
void sp_patches__apply(const struct sp_image *image, u32 pc, struct sp_insn *insn);

/* Returns SP_PC_OUTSIDE if the link-time @address is not in an executable segment's span. */
static inline u32 sp_image__address_to_pc(const struct sp_image *image, u64 address)
{
	u64 pc = address - image->base;

	return pc >= SP_PC_FIRST && pc < image->pc_limit ? pc : SP_PC_OUTSIDE;
}

#endif /* __SPROFGEN_BINARY_IMAGE_H */
