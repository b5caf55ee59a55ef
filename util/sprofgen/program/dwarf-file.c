// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/dwarf-file.h"

#include <elfutils/version.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/string.h>
#include <unistd.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/binary/elf-file.h"
#include "util/sprofgen/binary/module.h"

#define COMPRESS_ZSTD 2

static bool is_section_needed(const char *name, bool lines)
{
	static const char *const unused[] = {
		".debug_loc", ".debug_mac", ".debug_frame", ".debug_pub", ".debug_aranges",
	};

	for (size_t i = 0; i < ARRAY_SIZE(unused); i++) {
		if (strstarts(name, unused[i]))
			return false;
	}
	return lines || strcmp(name, ".debug_line");
}

/* libdw decompresses every section up front, so hide those that are never read. */
static int prepare_sections(struct sp_dwarf_file *file, bool lines)
{
	GElf_Shdr shdr;

	sp_elf__for_each_section(scn, &shdr, file->elf) {
		const char *name = sp_elf__get_section_name(file->elf, &shdr);
		GElf_Chdr chdr;

		if (!(shdr.sh_flags & SHF_COMPRESSED))
			continue;
		if (!is_section_needed(name, lines)) {
			shdr.sh_type = SHT_NOBITS;
			gelf_update_shdr(scn, &shdr);
		} else if (gelf_getchdr(scn, &chdr) && elf_compress(scn, 0, 0) < 0) {
			if (chdr.ch_type == COMPRESS_ZSTD && !_ELFUTILS_PREREQ(0, 189))
				return sp_error(
					-ENOTSUP,
					"%s: reading zstd-compressed sections requires elfutils 0.189 or later. Build perf with that, or run 'objcopy --decompress-debug-sections' on the file",
					file->path);
			return sp_error(-EINVAL, "%s: cannot decompress %s: %s", file->path, name,
					elf_errmsg(-1));
		}
	}
	return 0;
}

/*
 * dwz writes a supplementary file with only .debug_str if its inputs share no DIEs. libdw rejects
 * a file without .debug_info, .debug_line or .debug_frame, so give the last of these names, which
 * is never read, to the section name table.
 */
static void add_placeholder_section(struct sp_dwarf_file *file)
{
	static const char name[] = ".debug_frame";
	Elf_Data *data;
	GElf_Shdr shdr;
	Elf_Scn *scn;
	size_t index;

	if (sp_dwarf_file__get_section(file, "debug_info").data ||
	    elf_getshdrstrndx(file->elf, &index))
		return;
	scn = elf_getscn(file->elf, index);
	data = elf_getdata(scn, NULL);
	if (!data || !data->d_buf || !gelf_getshdr(scn, &shdr))
		return;
	sp_buffer__append(&file->section_names, data->d_buf, data->d_size);
	sp_buffer__append(&file->section_names, name, sizeof(name));
	shdr.sh_name = data->d_size;
	shdr.sh_size = file->section_names.nr;
	data->d_buf = file->section_names.v;
	data->d_size = file->section_names.nr;
	gelf_update_shdr(scn, &shdr);
}

int sp_dwarf_file__open(struct sp_dwarf_file *file, const char *path, bool lines)
{
	GElf_Ehdr ehdr;
	int err;

	/* libdw searches for split units in the directory of the open descriptor. */
	*file = (struct sp_dwarf_file){ .path = path, .fd = open(path, O_RDONLY | O_CLOEXEC) };
	if (file->fd < 0)
		return sp_error(-errno, "%s: %m", path);
	file->elf = sp_elf__begin(file->fd);
	if (!gelf_getehdr(file->elf, &ehdr))
		return sp_error(-EINVAL, "%s: %s", path, elf_errmsg(-1));
	err = prepare_sections(file, lines);
	if (err)
		return err;
	add_placeholder_section(file);
	if (ehdr.e_type == ET_REL) {
		sp_module__assign_addresses(file->elf);
		sp_module__relocate(file->elf, /*debug_info=*/true);
	}
	return 0;
}

int sp_dwarf_file__add_handle(struct sp_dwarf_file *file)
{
	Dwarf *dbg = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

	if (!dbg)
		return sp_error(-EINVAL, "%s: cannot read its debug info: %s", file->path,
				dwarf_errmsg(-1));
	sp_vec__push(&file->handles, dbg);
	return 0;
}

struct sp_bytes sp_dwarf_file__get_section(const struct sp_dwarf_file *file, const char *name)
{
	char *elf_name = sp_asprintf(".%s", name), *gnu_name = sp_asprintf(".z%s", name);
	struct sp_bytes bytes = sp_elf__get_section(file->elf, elf_name);

	if (!bytes.data)
		bytes = sp_elf__get_section(file->elf, gnu_name);
	free(elf_name);
	free(gnu_name);
	return bytes;
}

void sp_dwarf_file__close(struct sp_dwarf_file *file)
{
	sp_vec__for_each(dbg, &file->handles)
		dwarf_end(*dbg);
	sp_vec__free(&file->handles);
	elf_end(file->elf);
	sp_vec__free(&file->section_names);
	if (file->path && file->fd >= 0)
		close(file->fd);
}
