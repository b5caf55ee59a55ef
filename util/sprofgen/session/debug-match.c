// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/debug-match.h"

#include <zlib.h>

#include "util/sprofgen/binary/elf-file.h"
#include "util/sprofgen/session/file-identity.h"

bool sp_image__has_debuglink_to(const struct sp_image *binary, const struct sp_image *debug)
{
	struct sp_bytes link = sp_image__get_section(binary, ".gnu_debuglink");
	struct sp_cursor cursor = sp_cursor__from_bytes(link);
	u32 checksum;

	sp_cursor__read_bytes(&cursor, link.size - sizeof(checksum));
	checksum = sp_cursor__read_le(&cursor, sizeof(checksum));
	return !cursor.failed && checksum == crc32_z(0, debug->file.data, debug->file.size);
}

static bool has_section_at(const struct sp_image *image, const GElf_Shdr *expected)
{
	GElf_Shdr shdr;

	sp_elf__for_each_section(scn, &shdr, image->elf) {
		if (shdr.sh_addr == expected->sh_addr && shdr.sh_size == expected->sh_size)
			return true;
	}
	return false;
}

/* A debug file keeps the address and size of each section whose contents were removed. */
static bool has_same_layout(const struct sp_image *binary, const struct sp_image *debug)
{
	GElf_Shdr shdr;

	sp_elf__for_each_section(scn, &shdr, binary->elf) {
		bool is_code_or_data = shdr.sh_type == SHT_PROGBITS && (shdr.sh_flags & SHF_ALLOC);

		if (is_code_or_data && !has_section_at(debug, &shdr))
			return false;
	}
	return true;
}

const char *sp_image__check_debug_file(const struct sp_image *binary, const struct sp_image *debug)
{
	/* An unstripped copy has other contents than the file that the debug link names. */
	if (debug->text.nr && elf_nextscn(binary->elf, NULL)) {
		struct sp_file_identity expected = sp_image__compute_identity(binary);
		struct sp_file_identity actual = sp_image__compute_identity(debug);

		return sp_file_identity__equal(&actual, &expected) ? NULL : "their code differs";
	}
	if (sp_image__has_section(binary, ".gnu_debuglink"))
		return sp_image__has_debuglink_to(binary, debug) ?
			       NULL :
			       "its checksum is not the one in .gnu_debuglink";
	return has_same_layout(binary, debug) ? NULL : "the sizes of their sections differ";
}
