// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/dwarf-split.h"

#include <dwarf.h>
#include <internal/lib.h>
#include <libgen.h>
#include <linux/string.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/sprofgen/binary/elf-file.h"
#include "util/sprofgen/binary/image.h"

#define PATH_BUFFER_SIZE 32

static const char *get_dwo_name(Dwarf_Die *unit, Dwarf_Attribute *attr)
{
	if (!dwarf_attr(unit, DW_AT_dwo_name, attr) && !dwarf_attr(unit, DW_AT_GNU_dwo_name, attr))
		return NULL;
	return dwarf_formstring(attr);
}

static bool has_dwo_suffix(const char *name)
{
	return !strcmp(strrchr(name, '.') ?: "", ".dwo");
}

bool sp_die__names_split_object(Dwarf_Die *unit)
{
	Dwarf_Attribute attr;
	const char *name = get_dwo_name(unit, &attr);

	return name && !has_dwo_suffix(name);
}

void sp_split_objects__init(struct sp_split_objects *objects, struct sp_dwarf_file *file)
{
	GElf_Shdr shdr;
	Elf_Data *data = elf_getdata(sp_elf__find_section(file->elf, ".debug_str", &shdr), NULL);
	char *path;

	if (!data || !data->d_buf)
		return;
	path = realpath(file->path, NULL);
	objects->directory = sp_strdup(path ? dirname(path) : ".");
	free(path);
	objects->string_offsets = sp_dwarf_file__get_section(file, "debug_str_offsets");
	objects->strings_size = data->d_size;
	data->d_size += file->handles.nr * PATH_BUFFER_SIZE;
	objects->strings = memcpy(sp_calloc(data->d_size, 1), data->d_buf, objects->strings_size);
	data->d_buf = objects->strings;
}

void sp_split_objects__exit(struct sp_split_objects *objects)
{
	free(objects->directory);
	free(objects->strings);
}

/* Searches like libdw: in the compilation directory, and in the directory of the binary. */
static struct sp_image *open_object(const struct sp_split_objects *objects, Dwarf_Die *skeleton,
				    const char *name)
{
	Dwarf_Attribute attr;
	const char *comp_dir = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attr)) ?: ".";
	char *paths[2] = {
		sp_asprintf("%s/%s/%s", *comp_dir == '/' ? "" : objects->directory, comp_dir, name),
		sp_asprintf("%s/%s", objects->directory, name),
	};
	struct sp_image *object = NULL;
	const char *error;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!object)
			object = sp_image__open(*name == '/' ? name : paths[i], &error);
		free(paths[i]);
	}
	return object;
}

static bool write_at(int fd, u64 offset, const void *data, size_t size)
{
	return lseek(fd, offset, SEEK_SET) >= 0 && writen(fd, data, size) >= 0;
}

/* Writes a sparse copy of @object to @fd, in which only the .dwo sections have names. */
static bool copy_dwo_sections(const struct sp_image *object, int fd)
{
	GElf_Ehdr ehdr;
	GElf_Shdr shdr;

	if (!gelf_getehdr(object->elf, &ehdr) || !write_at(fd, 0, &ehdr, sizeof(ehdr)))
		return false;
	/* Section 0 stores the number of sections if it exceeds 16 bits. */
	for (size_t i = 0; gelf_getshdr(elf_getscn(object->elf, i), &shdr); i++) {
		bool is_dwo = has_dwo_suffix(sp_elf__get_section_name(object->elf, &shdr));

		if (!is_dwo)
			shdr.sh_name = 0;
		if (!write_at(fd, ehdr.e_shoff + i * sizeof(shdr), &shdr, sizeof(shdr)))
			return false;
		if (i && shdr.sh_type != SHT_NOBITS && (is_dwo || shdr.sh_type == SHT_STRTAB) &&
		    !write_at(fd, shdr.sh_offset, object->file.data + shdr.sh_offset, shdr.sh_size))
			return false;
	}
	return true;
}

/* Returns the location that stores @offset, the offset in .debug_str of the string @attr. */
static void *find_string_offset(const struct sp_split_objects *objects, Dwarf_Die *skeleton,
				Dwarf_Attribute *attr, u64 offset)
{
	struct sp_cursor cursor = sp_cursor__from_bytes(objects->string_offsets);
	Dwarf_Attribute base_attr;
	Dwarf_Word base;
	u8 size;

	if (dwarf_whatform(attr) == DW_FORM_strp)
		return attr->valp;
	if (dwarf_formudata(dwarf_attr(skeleton, DW_AT_str_offsets_base, &base_attr), &base) ||
	    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, NULL, NULL, &size))
		return NULL;
	sp_cursor__read_bytes(&cursor, base);
	while (sp_cursor__remaining(&cursor) >= size) {
		if (sp_cursor__read_le(&cursor, size) == offset)
			return (u8 *)cursor.data + sp_cursor__offset(&cursor) - size;
	}
	return NULL;
}

void sp_split_objects__load(const struct sp_split_objects *objects, Dwarf_Die *skeleton,
			    unsigned int worker)
{
	u32 path_offset = objects->strings_size + worker * PATH_BUFFER_SIZE;
	struct sp_image *object;
	Dwarf_Attribute attr;
	const char *name;
	Dwarf_Die split;
	void *location;
	int fd;

	if (!objects->strings || !sp_die__names_split_object(skeleton))
		return;
	name = get_dwo_name(skeleton, &attr);
	location = find_string_offset(objects, skeleton, &attr,
				      (uintptr_t)name - (uintptr_t)objects->strings);
	object = location ? open_object(objects, skeleton, name) : NULL;
	if (!object)
		return;
	fd = memfd_create("sprofgen", MFD_CLOEXEC);
	if (fd >= 0 && copy_dwo_sections(object, fd)) {
		snprintf(objects->strings + path_offset, PATH_BUFFER_SIZE, "/proc/self/fd/%d", fd);
		path_offset = htole32(path_offset);
		memcpy(location, &path_offset, sizeof(path_offset));
		dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	}
	if (fd >= 0)
		close(fd);
	sp_image__close(object);
}
