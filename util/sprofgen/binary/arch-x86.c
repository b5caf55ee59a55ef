// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/arch.h"

#include <elf.h>
#include <linux/kernel.h>

#include "../../../../arch/x86/include/asm/insn.h"
#include "util/intel-pt-decoder/intel-pt-insn-decoder.h"

#define LOCK_PREFIX 0xf0
#define OP_MOVSLQ 0x63
#define OP_LOAD 0x8b
#define OP_LEA 0x8d
#define OP_GROUP5 0xff
#define SIB_NO_BASE 5
#define REG_SP 4
#define REG_BP 5

static enum sp_insn_kind get_insn_kind(const struct intel_pt_insn *insn)
{
	bool indirect = insn->branch == INTEL_PT_BR_INDIRECT;

	switch (insn->op) {
	case INTEL_PT_OP_CALL:
		return indirect ? SP_INSN_CALL_INDIRECT : SP_INSN_CALL;
	case INTEL_PT_OP_JMP:
		return indirect ? SP_INSN_JUMP_INDIRECT : SP_INSN_JUMP;
	case INTEL_PT_OP_JCC:
	case INTEL_PT_OP_LOOP:
		return SP_INSN_COND;
	case INTEL_PT_OP_RET:
	case INTEL_PT_OP_IRET:
	case INTEL_PT_OP_SYSRET:
	case INTEL_PT_OP_ERETS:
	case INTEL_PT_OP_ERETU:
		return SP_INSN_RETURN;
	case INTEL_PT_OP_INT:
	case INTEL_PT_OP_SYSCALL:
	case INTEL_PT_OP_VMENTRY:
		return SP_INSN_TRAP;
	case INTEL_PT_OP_OTHER:
	default:
		return SP_INSN_PLAIN;
	}
}

static bool decode_insn(const u8 *code, size_t size, struct sp_insn *insn)
{
	struct intel_pt_insn decoded;

	/* Single-threaded paths in libc jump over a lock prefix, into the instruction. */
	if (*code == LOCK_PREFIX) {
		*insn = (struct sp_insn){ .kind = SP_INSN_PLAIN, .size = 1 };
		return true;
	}
	if (intel_pt_get_insn(code, min_t(size_t, size, SP_INSN_MAX_SIZE), /*x86_64=*/1, &decoded))
		return false;
	insn->kind = get_insn_kind(&decoded);
	insn->size = decoded.length;
	insn->displacement = (u32)decoded.rel + decoded.length;
	insn->authenticates = false;
	return true;
}

/*
 * Classifies @opcode, ignoring any memory operand. Opcodes of the 0f map are numbered from 0x100.
 * @extension is the reg field of the ModRM byte.
 */
static enum sp_insn_class classify_opcode(u32 opcode, u32 extension)
{
	switch (opcode) {
	case 0x90:
	case 0xcc:
	case 0x11f:
		return SP_CLASS_PADDING;
	case 0x88 ... 0x89:
	case 0xc6 ... 0xc7:
	case 0x111:
	case 0x113:
	case 0x117:
	case 0x129:
	case 0x17f:
	case 0x190 ... 0x19f:
	case 0x1d6:
		return SP_CLASS_STORE;
	case 0xf6 ... 0xf7:
		return extension >= 6 ? SP_CLASS_SLOW :
		       extension >= 4 ? SP_CLASS_NUMERIC :
					SP_CLASS_SIMPLE;
	case LOCK_PREFIX:
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf:
	case 0x151:
	case 0x15e:
		return SP_CLASS_SLOW;
	case 0x69:
	case 0x6b:
	case 0x1af:
	case 0x12a ... 0x12f:
	case 0x114 ... 0x115:
	case 0x150:
	case 0x154 ... 0x156:
	case 0x158 ... 0x15d:
	case 0x15f ... 0x16e:
	case 0x170 ... 0x176:
	case 0x17e:
	case 0x1c2 ... 0x1c6:
	case 0x1d1 ... 0x1d5:
	case 0x1d7 ... 0x1fe:
		return SP_CLASS_NUMERIC;
	default:
		return SP_CLASS_SIMPLE;
	}
}

static enum sp_insn_class classify_insn(const u8 *code, size_t size)
{
	u8 modrm, base;
	enum sp_insn_class insn_class;
	struct insn insn;
	u32 opcode;

	if (insn_decode(&insn, code, size, INSN_MODE_64))
		return classify_opcode(*code, 0);
	opcode = insn.opcode.bytes[0];
	if (insn.opcode.nbytes > 1 || insn.vex_prefix.nbytes)
		opcode = 0x100 | insn.opcode.bytes[insn.opcode.nbytes > 1 ? 1 : 0];
	modrm = insn.modrm.bytes[0];
	insn_class = classify_opcode(opcode, X86_MODRM_REG(modrm));
	if (!insn.modrm.nbytes || X86_MODRM_MOD(modrm) == 3 || opcode == OP_LEA)
		return insn_class == SP_CLASS_STORE ? SP_CLASS_SIMPLE : insn_class;
	if (insn_class != SP_CLASS_SIMPLE && insn_class != SP_CLASS_NUMERIC)
		return insn_class;
	base = insn.sib.nbytes ? X86_SIB_BASE(insn.sib.bytes[0]) : X86_MODRM_RM(modrm);
	return !X86_REX_B(insn.rex_prefix.bytes[0]) && (base == REG_SP || base == REG_BP) ?
		       SP_CLASS_STACK_LOAD :
		       SP_CLASS_LOAD;
}

/*
 * Position-independent code has "lea table(%rip),%b", possibly far from the jump, and then "movslq
 * (%b,%i,4),%t; add %b,%t; jmp *%t". Other code, and computed gotos, load or jump through
 * "table(,%i,8)" or "(%b,%i,8)".
 */
static void scan_jump_table(const u8 *code, size_t size, u64 address,
			    struct sp_jump_table_scan *scan)
{
	u8 opcode, modrm, sib, rex, scale;
	struct insn insn;

	if (insn_decode(&insn, code, size, INSN_MODE_64) || insn.opcode.nbytes != 1 ||
	    insn.vex_prefix.nbytes || !insn.modrm.nbytes)
		return;
	opcode = insn.opcode.bytes[0];
	modrm = insn.modrm.bytes[0];
	sib = insn.sib.bytes[0];
	rex = insn.rex_prefix.bytes[0];
	scale = 1 << X86_SIB_SCALE(sib);

	if (opcode == OP_LEA && insn_rip_relative(&insn)) {
		scan->address = address + insn.length + insn.displacement.value;
		scan->reg = X86_MODRM_REG(modrm) + (X86_REX_R(rex) ? 8 : 0);
	} else if ((opcode == OP_MOVSLQ && scale == 4) || (opcode == OP_LOAD && scale == 8) ||
		   (opcode == OP_GROUP5 && scale == 8)) {
		bool absolute = !X86_MODRM_MOD(modrm) && X86_SIB_BASE(sib) == SIB_NO_BASE;

		if (!absolute && insn.displacement.value)
			return;
		scan->table = (struct sp_jump_table){
			.address = absolute ? (s64)insn.displacement.value : 0,
			.reg = X86_SIB_BASE(sib) + (X86_REX_B(rex) ? 8 : 0),
			.entry_size = scale,
			.is_signed = true,
		};
	}
}

const struct sp_arch sp_arch_x86_64 = {
	.machine = EM_X86_64,
	.min_insn_size = 1,
	.prolog_size = 4, /* push %rbp; mov %rsp,%rbp */
	.decode = decode_insn,
	.classify = classify_insn,
	.scan_jump_table = scan_jump_table,
};
