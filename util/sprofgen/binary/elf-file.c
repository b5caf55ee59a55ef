// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/elf-file.h"

#include <elfutils/libdwelf.h>
#include <endian.h>
#include <internal/lib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef HAVE_ZSTD_SUPPORT
#include <zstd.h>
#endif

#include "util/sprofgen/base/mem.h"

#ifdef HAVE_ZSTD_SUPPORT
#define MAX_DECOMPRESSED_SIZE (1ULL << 31)

static bool decompress_zstd(int input_fd, int output_fd)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	u8 input[16384], output[65536];
	ZSTD_inBuffer in = { .src = input };
	size_t remaining = 1;
	u64 total = 0;

	while (stream && remaining && total < MAX_DECOMPRESSED_SIZE) {
		ZSTD_outBuffer out = { .dst = output, .size = sizeof(output) };

		if (in.pos == in.size) {
			in.size = max(read(input_fd, input, sizeof(input)), 0L);
			in.pos = 0;
		}
		remaining = ZSTD_decompressStream(stream, &out, &in);
		if (ZSTD_isError(remaining) || (!in.size && !out.pos) ||
		    writen(output_fd, output, out.pos) < 0)
			break;
		total += out.pos;
	}
	ZSTD_freeDStream(stream);
	return !remaining;
}

/* Many builds of libdw support xz and gzip files, but not zstd. */
static Elf *begin_zstd(int fd)
{
	Elf *elf = NULL;
	u32 magic;
	int memfd;

	if (pread(fd, &magic, sizeof(magic), 0) != sizeof(magic) ||
	    le32toh(magic) != ZSTD_MAGICNUMBER)
		return NULL;
	memfd = memfd_create("sprofgen", MFD_CLOEXEC);
	if (memfd < 0)
		return NULL;
	if (decompress_zstd(fd, memfd))
		elf = elf_begin(memfd, ELF_C_READ_MMAP_PRIVATE, NULL);
	elf_cntl(elf, ELF_C_FDREAD);
	close(memfd);
	return elf;
}
#else
static Elf *begin_zstd(int fd __maybe_unused)
{
	return NULL;
}
#endif

Elf *sp_elf__begin(int fd)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = begin_zstd(fd);
	return elf ?: dwelf_elf_begin(fd);
}

const char *sp_elf__get_section_name(Elf *elf, const GElf_Shdr *shdr)
{
	size_t shstrndx;

	if (elf_getshdrstrndx(elf, &shstrndx))
		return "";
	return elf_strptr(elf, shstrndx, shdr->sh_name) ?: "";
}

Elf_Scn *sp_elf__find_section(Elf *elf, const char *name, GElf_Shdr *shdr)
{
	sp_elf__for_each_section(scn, shdr, elf) {
		if (shdr->sh_type != SHT_NOBITS &&
		    !strcmp(sp_elf__get_section_name(elf, shdr), name))
			return scn;
	}
	return NULL;
}

struct sp_bytes sp_elf__get_section_data(Elf_Scn *scn, const GElf_Shdr *shdr)
{
	Elf_Data *data = NULL;

	if (!(shdr->sh_flags & SHF_COMPRESSED) || elf_compress(scn, 0, 0) > 0)
		data = elf_getdata(scn, NULL);
	if (!data || !data->d_buf)
		return (struct sp_bytes){};
	return (struct sp_bytes){ .data = data->d_buf, .size = data->d_size };
}

struct sp_bytes sp_elf__get_section(Elf *elf, const char *name)
{
	GElf_Shdr shdr;
	Elf_Scn *scn = sp_elf__find_section(elf, name, &shdr);

	return scn ? sp_elf__get_section_data(scn, &shdr) : (struct sp_bytes){};
}
