// SPDX-License-Identifier: GPL-2.0
/* Function start addresses from the unwind tables. */
#include <dwarf.h>

#include "util/sprofgen/binary/elf-file.h"
#include "util/sprofgen/binary/image.h"

/* Assemblers encode the start address of an FDE as a 32-bit offset from that field. */
static void visit_unindexed_frames(const struct sp_image *image, void (*visit)(void *arg, u32 pc),
				   void *arg)
{
	struct sp_cursor frames = sp_cursor__from_bytes(sp_image__get_section(image, ".eh_frame"));
	GElf_Shdr shdr;
	u32 size;

	if (!sp_elf__find_section(image->elf, ".eh_frame", &shdr))
		return;
	while ((size = sp_cursor__read_le(&frames, 4)) >= 8) {
		bool is_fde = sp_cursor__read_le(&frames, 4);
		u64 field_address = shdr.sh_addr + sp_cursor__offset(&frames);
		s32 start = sp_cursor__read_le(&frames, 4);

		if (sp_cursor__read_bytes(&frames, size - 8) && is_fde)
			visit(arg, sp_image__address_to_pc(image, field_address + start));
	}
}

void sp_image__visit_eh_frames(const struct sp_image *image, void (*visit)(void *arg, u32 pc),
			       void *arg)
{
	/* Version 1, and the encodings that every linker uses. */
	static const u8 expected_header[] = {
		1,
		DW_EH_PE_pcrel | DW_EH_PE_sdata4,
		DW_EH_PE_udata4,
		DW_EH_PE_datarel | DW_EH_PE_sdata4,
	};
	struct sp_cursor table =
		sp_cursor__from_bytes(sp_image__get_section(image, ".eh_frame_hdr"));
	const u8 *header = sp_cursor__read_bytes(&table, 12);
	GElf_Shdr shdr;

	if (!header || memcmp(header, expected_header, sizeof(expected_header)) ||
	    !sp_elf__find_section(image->elf, ".eh_frame_hdr", &shdr)) {
		/* gcc -static creates no .eh_frame_hdr. */
		if (!image->is_module)
			visit_unindexed_frames(image, visit, arg);
		return;
	}
	while (sp_cursor__remaining(&table) >= 8) {
		s32 start = sp_cursor__read_le(&table, 4);

		sp_cursor__read_le(&table, 4);
		visit(arg, sp_image__address_to_pc(image, shdr.sh_addr + start));
	}
}
