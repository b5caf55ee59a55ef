/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A kernel module is a relocatable file. These functions link it in memory as the kernel does,
 * with its code at address SP_PC_FIRST, so that other code can read it like any other binary. Its
 * debug file links to the same addresses.
 */
#ifndef __SPROFGEN_BINARY_MODULE_H
#define __SPROFGEN_BINARY_MODULE_H

#include <gelf.h>
#include <linux/types.h>

/* Assigns an address to each section. Returns the end address of the code that stays loaded. */
u64 sp_module__assign_addresses(struct Elf *elf);
/*
 * Relocates the DWARF sections if @debug_info is set, and otherwise the code and the static key
 * table. Call sp_module__assign_addresses() first.
 */
void sp_module__relocate(struct Elf *elf, bool debug_info);
/* Converts the value of @sym from a section offset to an address. */
void sp_module__relocate_symbol(struct Elf *elf, GElf_Sym *sym);

#endif /* __SPROFGEN_BINARY_MODULE_H */
