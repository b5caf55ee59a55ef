// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/arch.h"

#include <elf.h>
#include <linux/kernel.h>

#include "util/sprofgen/base/cursor.h"

#define INSN_SIZE 4

static const struct {
	u32 mask, value;
	enum sp_insn_kind kind;
	u8 shift, bits; /* position and width of the signed displacement, in instructions */
} branches[] = {
	{ 0xfc000000, 0x14000000, SP_INSN_JUMP, 0, 26 }, /* b */
	{ 0xfc000000, 0x94000000, SP_INSN_CALL, 0, 26 }, /* bl */
	{ 0xff000000, 0x54000000, SP_INSN_COND, 5, 19 }, /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, SP_INSN_COND, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, SP_INSN_COND, 5, 14 }, /* tbz, tbnz */
	/* These masks also match the forms with pointer authentication. */
	{ 0xfeff0000, 0xd61f0000, SP_INSN_JUMP_INDIRECT, 0, 0 }, /* br */
	{ 0xfeff0000, 0xd63f0000, SP_INSN_CALL_INDIRECT, 0, 0 }, /* blr */
	{ 0xffff0000, 0xd65f0000, SP_INSN_RETURN, 0, 0 }, /* ret */
	{ 0xffff0000, 0xd69f0000, SP_INSN_RETURN, 0, 0 }, /* eret */
	{ 0xff000000, 0xd4000000, SP_INSN_TRAP, 0, 0 }, /* svc, hvc, brk */
};

static bool decode_insn(const u8 *code, size_t size, struct sp_insn *insn)
{
	struct sp_cursor cursor = sp_cursor__from_bytes((struct sp_bytes){ code, size });
	u32 word = sp_cursor__read_le(&cursor, INSN_SIZE);

	*insn = (struct sp_insn){ .kind = SP_INSN_PLAIN, .size = INSN_SIZE };
	for (size_t i = 0; i < ARRAY_SIZE(branches); i++) {
		int unused_bits = 32 - branches[i].bits;

		if ((word & branches[i].mask) != branches[i].value)
			continue;
		insn->kind = branches[i].kind;
		if (branches[i].bits)
			insn->displacement =
				((s32)(word >> branches[i].shift << unused_bits) >> unused_bits) *
				INSN_SIZE;
		else if (insn->kind != SP_INSN_TRAP)
			insn->authenticates = word >> 11 & 1;
		break;
	}
	return !cursor.failed;
}

static enum sp_insn_class classify_insn(const u8 *code, size_t size)
{
	static const struct {
		u32 mask, value;
		enum sp_insn_class insn_class;
	} classes[] = {
		{ 0xffffffff, 0xd503201f, SP_CLASS_PADDING }, /* nop */
		{ 0x7fe0f800, 0x1ac00800, SP_CLASS_SLOW }, /* udiv, sdiv */
		{ 0xff20fc00, 0x1e201800, SP_CLASS_SLOW }, /* fdiv */
		{ 0x3f200c00, 0x38200000, SP_CLASS_SLOW }, /* atomics */
		{ 0x0a4003a0, 0x084003a0, SP_CLASS_STACK_LOAD }, /* base register x29 or sp */
		{ 0x0a400000, 0x08400000, SP_CLASS_LOAD },
		{ 0x3e800000, 0x38800000, SP_CLASS_LOAD }, /* sign-extending */
		{ 0x0a000000, 0x08000000, SP_CLASS_STORE },
		{ 0x1f000000, 0x1b000000, SP_CLASS_NUMERIC }, /* multiplications */
		{ 0x0e000000, 0x0e000000, SP_CLASS_NUMERIC },
	};
	struct sp_cursor cursor = sp_cursor__from_bytes((struct sp_bytes){ code, size });
	u32 word = sp_cursor__read_le(&cursor, INSN_SIZE);

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		if ((word & classes[i].mask) == classes[i].value)
			return classes[i].insn_class;
	}
	return SP_CLASS_SIMPLE;
}

/*
 * Matches "cmp wI, #n; b.hi default; adrp xB, table; add xB, xB, :lo12:table", then "adr xT, base"
 * and "ldrb wE, [xB, xI]" in either order, then "add xT, xT, xE, lsl #2; br xT". Entries can also
 * be halfwords or words, GCC emits signed entries, and linkers relax adrp to adr.
 */
static void scan_jump_table(const u8 *code, size_t size, u64 address,
			    struct sp_jump_table_scan *scan)
{
	struct sp_cursor cursor = sp_cursor__from_bytes((struct sp_bytes){ code, size });
	u32 word = sp_cursor__read_le(&cursor, INSN_SIZE), immediate = word >> 10 & 0xfff;
	s64 distance = ((s32)(word << 8) >> 13) * 4 + (s32)(word >> 29 & 3);
	struct sp_jump_table *table = &scan->table;
	u8 dst_reg = word & 31, src_reg = word >> 5 & 31;

	scan->reg = dst_reg;
	if ((word & 0x9f000000) == 0x90000000) {	 /* adrp */
		scan->partial_addresses[dst_reg] = (address & ~0xfffULL) + distance * 0x1000;
	} else if ((word & 0x9f000000) == 0x10000000) { /* adr */
		scan->address = address + distance;
		scan->partial_addresses[dst_reg] = scan->address;
	} else if ((word & 0xffc00000) == 0x91000000 &&
		   scan->partial_addresses[src_reg]) { /* add #imm */
		scan->address = scan->partial_addresses[src_reg] + immediate;
		scan->partial_addresses[dst_reg] = 0;
	} else if ((word & 0x7fc0001f) == 0x7100001f) { /* cmp #imm */
		scan->compared = immediate + 1;
	} else if ((word & 0xff000000) == 0x54000000) { /* b.cond; condition 8 is hi */
		scan->bound = (word & 15) == 8 ? scan->compared : 0;
	} else if ((word & 0x3f200c00) == 0x38200800 && (word & 0x00c00000)) { /* ldr [x, x] */
		*table = (struct sp_jump_table){
			.nr_entries = scan->bound,
			.reg = src_reg,
			.entry_size = 1 << (word >> 30),
			.is_signed = word >> 23 & 1,
		};
	} else if ((word & 0xffc00000) == 0x8b000000 &&
		   scan->partial_addresses[src_reg]) { /* add x, x */
		bool extends = word >> 21 & 1;

		table->base = scan->partial_addresses[src_reg];
		table->shift = immediate & 7;
		table->is_signed |= extends && (word >> 15 & 1);
	}
}

const struct sp_arch sp_arch_arm64 = {
	.machine = EM_AARCH64,
	.min_insn_size = INSN_SIZE,
	.prolog_size = 2 * INSN_SIZE, /* stp x29, x30; mov x29, sp */
	.decode = decode_insn,
	.classify = classify_insn,
	.scan_jump_table = scan_jump_table,
};
