/* SPDX-License-Identifier: GPL-2.0 */
/* Instruction decoding for each supported architecture, independent of the host architecture. */
#ifndef __SPROFGEN_BINARY_ARCH_H
#define __SPROFGEN_BINARY_ARCH_H

#include <linux/types.h>
#include <stddef.h>

enum sp_insn_kind {
	SP_INSN_PLAIN,
	SP_INSN_TRAP,  /* enters the kernel, and can return to the next instruction */
	SP_INSN_COND,
	SP_INSN_JUMP_INDIRECT,
	/* The remaining kinds never fall through to the next instruction. */
	SP_INSN_JUMP,
	SP_INSN_RETURN,
	SP_INSN_CALL,
	SP_INSN_CALL_INDIRECT,
};

#define SP_INSN_MAX_SIZE 15

/**
 * struct sp_insn - a decoded instruction
 * @kind: its effect on control flow
 * @size: its length in bytes
 * @displacement: for a direct branch, the target's offset in bytes from the instruction's start
 * @authenticates: it is a branch with pointer authentication, such as retaa
 */
struct sp_insn {
	enum sp_insn_kind kind;
	u32 size;
	s32 displacement;
	bool authenticates;
};

/* Classes of instruction latency that hold on any CPU. */
enum sp_insn_class {
	SP_CLASS_PADDING,
	SP_CLASS_SIMPLE,
	SP_CLASS_STORE,
	SP_CLASS_STACK_LOAD, /* assumed to hit the cache */
	SP_CLASS_LOAD,
	SP_CLASS_NUMERIC, /* multiplication, floating point, SIMD */
	SP_CLASS_SLOW,  /* division, square root, atomics, string instructions */
	SP_CLASS__NR,
};

#define SP_NR_REGISTERS 32

/**
 * struct sp_jump_table - the table from which an indirect jump loads its target
 * @address: address of the table, or 0 if the address is in register @reg
 * @base: address that the entries are relative to, or 0 for the table's own address
 * @nr_entries: number of entries, or 0 if no range check was found
 * @reg: register that holds the table's address
 * @entry_size: bytes per entry: 8 for absolute addresses, 0 if no table load was found
 * @shift: left shift to apply to an entry
 * @is_signed: the entries are sign-extended
 */
struct sp_jump_table {
	u64 address;
	u64 base;
	u32 nr_entries;
	u8 reg;
	u8 entry_size;
	u8 shift;
	bool is_signed;
};

/**
 * struct sp_jump_table_scan - state of a linear scan for jump tables
 * @table: the table that the instructions so far describe
 * @address: address that the last instruction loaded into @reg, or 0
 * @reg: destination register of that instruction
 * @partial_addresses: by register, an address that a later instruction completes
 * @compared: 1 + the immediate of the last comparison
 * @bound: number of entries that the last range check allows, or 0
 */
struct sp_jump_table_scan {
	struct sp_jump_table table;
	u64 address;
	u8 reg;
	u64 partial_addresses[SP_NR_REGISTERS];
	u32 compared, bound;
};

/**
 * struct sp_arch - operations of one instruction set
 * @machine: its EM_* value
 * @min_insn_size: number of bytes to skip over undecodable data
 * @prolog_size: number of bytes at a function's start in which its frame is not yet linked
 * @decode: decodes one instruction; returns false if @size bytes hold no valid instruction
 * @classify: returns the latency class of an instruction
 * @scan_jump_table: updates @scan with the instruction at @address; call it in address order
 */
struct sp_arch {
	u16 machine;
	u8 min_insn_size;
	u8 prolog_size;
	bool (*decode)(const u8 *code, size_t size, struct sp_insn *insn);
	enum sp_insn_class (*classify)(const u8 *code, size_t size);
	void (*scan_jump_table)(const u8 *code, size_t size, u64 address,
				struct sp_jump_table_scan *scan);
};

extern const struct sp_arch sp_arch_x86_64, sp_arch_arm64;

static inline bool sp_insn_kind__is_call(enum sp_insn_kind kind)
{
	return kind >= SP_INSN_CALL;
}

static inline bool sp_insn_kind__is_direct(enum sp_insn_kind kind)
{
	return kind == SP_INSN_COND || kind == SP_INSN_JUMP || kind == SP_INSN_CALL;
}

#endif /* __SPROFGEN_BINARY_ARCH_H */
