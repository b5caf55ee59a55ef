// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/plt.h"

#include <linux/bitmap.h>

#include "util/sprofgen/base/math.h"

#define MAX_ENTRY_SIZE 32
#define MAX_RESOLVER_SIZE 1024

static void read_got_slots(struct sp_plt *plt, const char *section)
{
	const struct sp_image *image = plt->insn_cache->image;
	struct sp_cursor table = sp_cursor__from_bytes(sp_image__get_section(image, section));
	struct sp_bytes symbols = sp_image__get_section(image, ".dynsym");

	while (sp_cursor__remaining(&table) >= sizeof(Elf64_Rela)) {
		u64 slot = sp_cursor__read_le(&table, 8), info = sp_cursor__read_le(&table, 8);
		u64 address = sp_cursor__read_le(&table, 8);
		bool is_ifunc = ELF64_R_TYPE(info) == R_X86_64_IRELATIVE;
		Elf64_Sym symbol = {};

		if (ELF64_R_SYM(info) < symbols.size / sizeof(symbol))
			memcpy(&symbol, symbols.data + ELF64_R_SYM(info) * sizeof(symbol),
			       sizeof(symbol));
		if (symbol.st_shndx) {
			address = le64toh(symbol.st_value);
			is_ifunc = ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
		}
		if (slot && (symbol.st_shndx || is_ifunc))
			*sp_map__findnew(&plt->got_slots, slot) =
				sp_pack_u32_pair(is_ifunc, sp_image__address_to_pc(image, address));
	}
}

void sp_plt__init(struct sp_plt *plt, struct sp_insn_cache *insn_cache)
{
	*plt = (struct sp_plt){ .insn_cache = insn_cache };
	read_got_slots(plt, ".rela.plt");
	read_got_slots(plt, ".rela.dyn");
}

void sp_plt__exit(struct sp_plt *plt)
{
	sp_map__exit(&plt->got_slots);
}

static u32 read_le32(const u8 *bytes)
{
	u32 word;

	memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

/* Returns the operand address of an x86 instruction whose displacement ends at offset @end. */
static u64 get_rip_relative_address(u64 address, const u8 *bytes, u32 end)
{
	return address + end + (s32)read_le32(bytes + end - 4);
}

/* The adrp of a PLT entry has the page of its GOT slot, and the next ldr has the offset. */
static u64 get_arm64_got_slot(u64 address, const u8 *bytes, u32 size)
{
	for (u32 offset = 0; offset + 8 <= size; offset += 4) {
		u32 adrp = read_le32(bytes + offset), ldr = read_le32(bytes + offset + 4);
		s64 pages = (s32)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;

		if ((adrp & 0x9f000000) == 0x90000000)
			return ((address + offset) & ~0xfffULL) + pages * 4096 +
			       (ldr >> 10 & 0xfff) * 8;
	}
	return 0;
}

struct sp_plt_entry sp_plt__find(const struct sp_plt *plt, u32 pc)
{
	const struct sp_image *image = plt->insn_cache->image;
	const struct sp_code_range *segment = sp_vec__find_le(&image->segments, pc, pc);
	struct sp_insn insn = {};
	u64 offset, slot = 0, target;
	u32 size, end = 0;
	const u8 *bytes;

	if (!segment || pc - segment->pc >= segment->size ||
	    sp_insn_cache__get_bytes(plt->insn_cache, pc).data)
		return (struct sp_plt_entry){};
	offset = sp_sat_add(segment->offset, pc - segment->pc);
	if (offset >= image->file.size)
		return (struct sp_plt_entry){};
	bytes = image->file.data + offset;
	size = min_t(u64, MAX_ENTRY_SIZE, image->file.size - offset);
	while (end < size && insn.kind == SP_INSN_PLAIN &&
	       plt->insn_cache->arch->decode(bytes + end, size - end, &insn))
		end += insn.size;
	if (insn.kind != SP_INSN_JUMP_INDIRECT)
		return (struct sp_plt_entry){};

	if (image->machine == EM_AARCH64)
		slot = get_arm64_got_slot(image->base + pc, bytes, end);
	else if (insn.size > 4)
		slot = get_rip_relative_address(image->base + pc, bytes, end);
	target = slot ? sp_map__get(&plt->got_slots, slot) : 0;
	return (struct sp_plt_entry){
		.jump = pc + end - insn.size,
		.function = sp_u32_pair__second(target) ?: SP_PC_OUTSIDE,
		.is_ifunc = sp_u32_pair__first(target),
	};
}

bool sp_plt__may_resolve_to(const struct sp_plt *plt, const struct sp_plt_entry *entry, u32 pc)
{
	struct sp_insn_cache *insn_cache = plt->insn_cache;
	struct sp_bytes bytes = sp_insn_cache__get_bytes(insn_cache, entry->function);
	u32 start = entry->function, size = min_t(size_t, bytes.size, MAX_RESOLVER_SIZE);

	if (insn_cache->image->machine != EM_X86_64)
		return false;
	size = find_next_bit(insn_cache->function_starts, start + size, start + 1) - start;
	for (u32 end = 4; end <= size; end++) {
		if (get_rip_relative_address(start, bytes.data, end) == pc)
			return true;
	}
	return false;
}
