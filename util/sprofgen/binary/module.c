// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/module.h"

#include <linux/string.h>

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/binary/elf-file.h"
#include "util/sprofgen/binary/image.h"

static const struct relocation {
	u16 machine, type;
	u8 size;
	bool relative;
	bool branch; /* stored in the low 26 bits, in units of instructions */
} relocations[] = {
	{ EM_X86_64, R_X86_64_64, .size = 8 },
	{ EM_X86_64, R_X86_64_32, .size = 4 },
	{ EM_X86_64, R_X86_64_PC32, .size = 4, .relative = true },
	{ EM_X86_64, R_X86_64_PLT32, .size = 4, .relative = true },
	{ EM_AARCH64, R_AARCH64_ABS64, .size = 8 },
	{ EM_AARCH64, R_AARCH64_ABS32, .size = 4 },
	{ EM_AARCH64, R_AARCH64_PREL32, .size = 4, .relative = true },
	{ EM_AARCH64, R_AARCH64_CALL26, .size = 4, .relative = true, .branch = true },
	{ EM_AARCH64, R_AARCH64_JUMP26, .size = 4, .relative = true, .branch = true },
};

static u64 assign_section_address(Elf_Scn *scn, GElf_Shdr *shdr, u64 offset)
{
	u64 align = shdr->sh_addralign ?: 1;

	offset = sp_sat_add(offset, align - 1) / align * align;
	shdr->sh_addr = sp_sat_add(SP_PC_FIRST, offset);
	gelf_update_shdr(scn, shdr);
	return sp_sat_add(offset, shdr->sh_size);
}

/* Follows the kernel's layout_sections(): code first, in file order. */
u64 sp_module__assign_addresses(Elf *elf)
{
	u64 offset = 0, code_size = 0;
	GElf_Shdr shdr;

	for (int pass = 0; pass < 2; pass++) {
		bool is_address_known = true;

		code_size = offset;
		sp_elf__for_each_section(scn, &shdr, elf) {
			const char *name = sp_elf__get_section_name(elf, &shdr);
			bool is_resident_code;

			/* An arm64 kernel sizes .plt at load time, which moves later sections. */
			is_address_known &= !offset || strcmp(name, ".plt");
			is_resident_code = is_address_known && (shdr.sh_flags & SHF_EXECINSTR) &&
					   !strstarts(name, ".init");
			if ((shdr.sh_flags & SHF_ALLOC) && is_resident_code == (pass == 0))
				offset = assign_section_address(scn, &shdr, offset);
		}
	}
	return sp_sat_add(SP_PC_FIRST, code_size);
}

void sp_module__relocate_symbol(Elf *elf, GElf_Sym *sym)
{
	GElf_Shdr shdr;

	if (sym->st_shndx < SHN_LORESERVE && gelf_getshdr(elf_getscn(elf, sym->st_shndx), &shdr))
		sym->st_value += shdr.sh_addr;
}

static const struct relocation *find_relocation(u16 machine, u32 type)
{
	for (size_t i = 0; i < ARRAY_SIZE(relocations); i++) {
		if (relocations[i].machine == machine && relocations[i].type == type)
			return &relocations[i];
	}
	return NULL;
}

static void store_relocation(u8 *location, const struct relocation *relocation, u64 value)
{
	struct sp_cursor old =
		sp_cursor__from_bytes((struct sp_bytes){ location, relocation->size });

	if (relocation->branch)
		value = (sp_cursor__read_le(&old, 4) & 0xfc000000) | (value >> 2 & 0x03ffffff);
	value = htole64(value);
	memcpy(location, &value, relocation->size);
}

/* Applies only the relocation types that control flow and DWARF need, and skips the others. */
static void apply_relocations(Elf *elf, Elf_Data *entries, Elf_Scn *symtab, Elf_Data *data,
			      u64 address)
{
	Elf_Data *symbols = elf_getdata(symtab, NULL);
	GElf_Shdr symtab_shdr;
	GElf_Ehdr ehdr;
	GElf_Rela rela;

	if (!data || !data->d_buf || !gelf_getehdr(elf, &ehdr) ||
	    !gelf_getshdr(symtab, &symtab_shdr))
		return;
	for (int i = 0; gelf_getrela(entries, i, &rela); i++) {
		const struct relocation *relocation =
			find_relocation(ehdr.e_machine, GELF_R_TYPE(rela.r_info));
		const char *name;
		GElf_Sym sym;

		if (!relocation || sp_sat_add(rela.r_offset, relocation->size) > data->d_size ||
		    !gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &sym))
			continue;
		if (sym.st_shndx == SHN_UNDEF) {
			name = elf_strptr(elf, symtab_shdr.sh_link, sym.st_name);
			sym.st_value = SP_THUNK_PLACEHOLDER(sp_thunk__classify_name(name ?: ""));
		} else {
			sp_module__relocate_symbol(elf, &sym);
		}
		store_relocation(data->d_buf + rela.r_offset, relocation,
				 sym.st_value + rela.r_addend -
					 (relocation->relative ? address + rela.r_offset : 0));
	}
}

void sp_module__relocate(Elf *elf, bool debug_info)
{
	GElf_Shdr shdr, target_shdr;

	sp_elf__for_each_section(scn, &shdr, elf) {
		Elf_Scn *target = shdr.sh_type == SHT_RELA ? elf_getscn(elf, shdr.sh_info) : NULL;
		const char *name;

		if (!gelf_getshdr(target, &target_shdr) || target_shdr.sh_type != SHT_PROGBITS)
			continue;
		name = sp_elf__get_section_name(elf, &target_shdr);
		if (debug_info ? strstarts(name, ".debug_") && !strstarts(name, ".debug_loc") :
				 (target_shdr.sh_flags & SHF_EXECINSTR) ||
					 !strcmp(name, SP_STATIC_KEY_SECTION))
			apply_relocations(elf, elf_getdata(scn, NULL),
					  elf_getscn(elf, shdr.sh_link), elf_getdata(target, NULL),
					  target_shdr.sh_addr);
	}
}
