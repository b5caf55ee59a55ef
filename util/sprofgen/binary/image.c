// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/image.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/string.h>
#include <md5.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/binary/elf-file.h"
#include "util/sprofgen/binary/module.h"

#define MAX_CODE_SIZE (1ULL << 31)

static const char error_truncated[] = "the file is truncated or corrupt";
static const char error_too_large[] = "its code spans more than the limit of 2 GiB";
/* In a relocatable file, each function has its own copy of these sections. */
static const char *const probe_section_names[] = { ".pseudo_probe", ".pseudo_probe_desc" };

void sp_build_id__init(struct sp_build_id *id, const void *data, size_t size)
{
	memset(id, 0, sizeof(*id));
	id->size = min(size, sizeof(id->data));
	for (int i = 0; i < id->size; i++) {
		id->data[i] = ((const u8 *)data)[i];
		snprintf(id->text + 2 * i, 3, "%02x", id->data[i]);
	}
}

static bool is_in_file(const struct sp_image *image, u64 offset, u64 size)
{
	return sp_sat_add(offset, size) <= image->file.size;
}

bool sp_image__has_section(const struct sp_image *image, const char *name)
{
	GElf_Shdr shdr;

	return sp_elf__find_section(image->elf, name, &shdr);
}

bool sp_image__has_dwarf(const struct sp_image *image)
{
	return sp_image__has_section(image, ".debug_info") ||
	       sp_image__has_section(image, ".zdebug_info");
}

struct sp_bytes sp_image__get_section(const struct sp_image *image, const char *name)
{
	for (size_t i = 0; image->is_module && i < ARRAY_SIZE(probe_section_names); i++) {
		if (!strcmp(name, probe_section_names[i]))
			return (struct sp_bytes){ image->probe_sections[i].v,
						  image->probe_sections[i].nr };
	}
	return sp_elf__get_section(image->elf, name);
}

struct sp_bytes sp_image__get_bytes_at(const struct sp_image *image, u64 address)
{
	GElf_Shdr shdr;

	sp_elf__for_each_section(scn, &shdr, image->elf) {
		u64 offset = address - shdr.sh_addr;

		if (shdr.sh_type == SHT_PROGBITS && (shdr.sh_flags & SHF_ALLOC) &&
		    offset < shdr.sh_size)
			return (struct sp_bytes){ image->file.data + shdr.sh_offset + offset,
						  shdr.sh_size - offset };
	}
	return (struct sp_bytes){};
}

/* Parses DWARF 5's .debug_sup. Returns its file name, which is "" in the supplementary file. */
static const char *read_debug_sup(const struct sp_image *image, struct sp_build_id *checksum)
{
	struct sp_cursor cursor = sp_cursor__from_bytes(sp_image__get_section(image, ".debug_sup"));
	const char *name;
	const u8 *bytes;
	u64 size;

	/* Skip the version and the is_supplementary flag. */
	sp_cursor__read_bytes(&cursor, 3);
	name = sp_cursor__read_str(&cursor);
	size = sp_cursor__read_uleb128(&cursor);
	bytes = sp_cursor__read_bytes(&cursor, size);
	if (!bytes)
		return NULL;
	sp_build_id__init(checksum, bytes, size);
	return name;
}

const char *sp_image__get_supplementary_link(const struct sp_image *image, struct sp_build_id *id)
{
	struct sp_cursor cursor =
		sp_cursor__from_bytes(sp_image__get_section(image, ".gnu_debugaltlink"));
	const char *name = sp_cursor__read_str(&cursor);

	/* strip keeps the link, although nothing in the stripped file refers to it. */
	if (!sp_image__has_dwarf(image))
		return NULL;
	if (cursor.failed)
		return read_debug_sup(image, id);
	sp_build_id__init(id, cursor.data + sp_cursor__offset(&cursor),
			  sp_cursor__remaining(&cursor));
	return name;
}

struct sp_build_id sp_image__compute_code_hash(const struct sp_image *image)
{
	u8 digest[MD5_DIGEST_LENGTH];
	struct sp_build_id hash = {};
	MD5_CTX md5;

	if (image->build_id.size)
		return hash;
	MD5Init(&md5);
	sp_vec__for_each(text, &image->text) {
		const u32 header[] = { htole32(text->pc), htole32(text->size) };

		MD5Update(&md5, (const u8 *)header, sizeof(header));
		MD5Update(&md5, image->file.data + text->offset, text->size);
	}
	MD5Final(digest, &md5);
	sp_build_id__init(&hash, digest, sizeof(digest));
	return hash;
}

static void read_notes(struct sp_image *image, Elf_Data *notes)
{
	size_t offset = 0, name, desc;
	GElf_Nhdr note;

	while (notes && (offset = gelf_getnote(notes, offset, &note, &name, &desc))) {
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes->d_buf + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			sp_build_id__init(&image->build_id, notes->d_buf + desc, note.n_descsz);
	}
}

/* PT_INTERP does not identify an executable: libc has one, and a static PIE has none. */
static void read_dynamic(struct sp_image *image, Elf_Data *data)
{
	bool pie = false, soname = false;
	GElf_Dyn dyn;

	for (int i = 0; data && gelf_getdyn(data, i, &dyn); i++) {
		pie |= dyn.d_tag == DT_FLAGS_1 && (dyn.d_un.d_val & DF_1_PIE);
		soname |= dyn.d_tag == DT_SONAME;
	}
	image->is_executable = pie || (image->is_executable && !soname);
}

static bool is_executable_segment(const GElf_Phdr *phdr)
{
	return phdr->p_type == PT_LOAD && (phdr->p_flags & PF_X);
}

static const char *read_segments(struct sp_image *image)
{
	u64 low = UINT64_MAX, high = 0;
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(image->elf, i, &phdr); i++) {
		image->is_executable |= phdr.p_type == PT_INTERP;
		if (phdr.p_type == PT_NOTE)
			read_notes(image, elf_getdata_rawchunk(image->elf, phdr.p_offset,
							       phdr.p_filesz, ELF_T_NHDR));
		if (is_executable_segment(&phdr)) {
			low = min_t(u64, low, phdr.p_vaddr);
			high = max(high, sp_sat_add(phdr.p_vaddr, phdr.p_memsz));
		}
	}
	if (low > high)
		return NULL;
	if (high - low > MAX_CODE_SIZE)
		return error_too_large;
	image->base = low / SP_PC_FIRST * SP_PC_FIRST - SP_PC_FIRST;
	image->pc_limit = high - image->base;

	for (int i = 0; gelf_getphdr(image->elf, i, &phdr); i++) {
		if (is_executable_segment(&phdr))
			sp_vec__push(&image->segments, {
				.pc = phdr.p_vaddr - image->base,
				.size = min_t(u64, phdr.p_filesz, phdr.p_memsz),
				.offset = phdr.p_offset,
			});
	}
	return NULL;
}

static const char *link_module(struct sp_image *image)
{
	u64 end = sp_module__assign_addresses(image->elf);

	if (end > MAX_CODE_SIZE)
		return error_too_large;
	image->pc_limit = end;
	sp_vec__push(&image->segments, { .pc = SP_PC_FIRST, .size = end - SP_PC_FIRST });
	sp_module__relocate(image->elf, /*debug_info=*/false);
	return NULL;
}

static void append_probe_section(struct sp_image *image, const char *name, const GElf_Shdr *shdr)
{
	for (size_t i = 0; i < ARRAY_SIZE(probe_section_names); i++) {
		/* Bound the total size, because sections of a corrupt file can overlap. */
		if (!strcmp(name, probe_section_names[i]) &&
		    image->probe_sections[i].nr < image->file.size)
			sp_buffer__append(&image->probe_sections[i],
					  image->file.data + shdr->sh_offset, shdr->sh_size);
	}
}

static const char *read_sections(struct sp_image *image)
{
	GElf_Shdr shdr;

	sp_elf__for_each_section(scn, &shdr, image->elf) {
		const char *name = sp_elf__get_section_name(image->elf, &shdr);
		u32 pc = sp_image__address_to_pc(image, shdr.sh_addr);

		if (shdr.sh_type == SHT_NOBITS)
			continue;
		if (!is_in_file(image, shdr.sh_offset, shdr.sh_size))
			return error_truncated;
		image->has_orc |= !strcmp(name, ".orc_unwind");
		if (image->is_module)
			append_probe_section(image, name, &shdr);
		if (shdr.sh_type == SHT_NOTE)
			read_notes(image, elf_getdata(scn, NULL));
		if (shdr.sh_type == SHT_DYNAMIC)
			read_dynamic(image, elf_getdata(scn, NULL));
		if (!(shdr.sh_flags & SHF_EXECINSTR) || !shdr.sh_size || pc == SP_PC_OUTSIDE ||
		    shdr.sh_size > image->pc_limit - pc)
			continue;
		/* PLT entries count as outside the binary, like the functions that they jump to. */
		if (!strcmp(name, ".iplt"))
			image->iplt = (struct sp_code_range){ .pc = pc,
							      .size = shdr.sh_size,
							      .offset = shdr.sh_offset };
		else if (!strstarts(name, ".plt"))
			sp_vec__push(&image->text,
				     { .pc = pc, .size = shdr.sh_size, .offset = shdr.sh_offset });
	}
	if (!elf_nextscn(image->elf, NULL)) {
		sp_vec__for_each(segment, &image->segments) {
			if (!is_in_file(image, segment->offset, segment->size))
				return error_truncated;
			sp_vec__push(&image->text, *segment);
		}
	}
	sp_vec__sort_by(&image->text, pc);
	return NULL;
}

static const char *read_image(struct sp_image *image, int fd)
{
	struct stat st;
	GElf_Ehdr ehdr;
	const char *error;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		return "not a regular file";
	image->elf = sp_elf__begin(fd);
	if (!image->elf || !gelf_getehdr(image->elf, &ehdr))
		return "not an ELF file";
	image->file.data = (u8 *)elf_rawfile(image->elf, &image->file.size);
	if (!image->file.data)
		return elf_errmsg(-1);
	/* A recording can name more files than a process may keep open. */
	elf_cntl(image->elf, ELF_C_FDDONE);
	if (!is_in_file(image, ehdr.e_shoff, (u64)ehdr.e_shnum * ehdr.e_shentsize) ||
	    !is_in_file(image, ehdr.e_phoff, (u64)ehdr.e_phnum * ehdr.e_phentsize))
		return error_truncated;

	image->machine = ehdr.e_machine;
	image->is_module = ehdr.e_type == ET_REL;
	error = image->is_module ? link_module(image) : read_segments(image);
	if (!error)
		error = read_sections(image);
	image->is_executable |= ehdr.e_type == ET_EXEC;
	/* A supplementary file of DWARF 5 has no code, and a checksum in place of a build ID. */
	if (!error && !image->text.nr && ehdr.e_type == ET_REL && !image->build_id.size)
		read_debug_sup(image, &image->build_id);
	return error;
}

struct sp_image *sp_image__open(const char *path, const char **error)
{
	/* The path may come from a recording and name a FIFO. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct sp_image *image;

	if (fd < 0) {
		*error = strerror(errno);
		return NULL;
	}
	image = sp_new_array(image, 1);
	image->path = sp_strdup(path);
	*error = read_image(image, fd);
	close(fd);
	if (!*error)
		return image;
	sp_image__close(image);
	return NULL;
}

void sp_image__close(struct sp_image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	sp_vec__free(&image->segments);
	sp_vec__free(&image->text);
	sp_patches__exit(&image->patches);
	for (size_t i = 0; i < ARRAY_SIZE(image->probe_sections); i++)
		sp_vec__free(&image->probe_sections[i]);
	free(image->path);
	free(image);
}

void sp_image__visit_symbols(const struct sp_image *image,
			     void (*visit)(void *arg, const GElf_Sym *sym, const char *name),
			     void *arg)
{
	GElf_Shdr shdr;
	Elf_Scn *scn = sp_elf__find_section(image->elf, ".symtab", &shdr) ?:
			       sp_elf__find_section(image->elf, ".dynsym", &shdr);
	Elf_Data *data = scn ? elf_getdata(scn, NULL) : NULL;
	GElf_Sym sym;

	for (int i = 0; data && gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(image->elf, shdr.sh_link, sym.st_name);

		if (image->is_module)
			sp_module__relocate_symbol(image->elf, &sym);
		if (name && *name && sym.st_shndx != SHN_UNDEF)
			visit(arg, &sym, name);
	}
}
