/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A cache of decoded instructions: 16 bits of flags for each pc, filled in one function at a time
 * on first use. It needs neither debug info nor symbols. It is not thread-safe.
 */
#ifndef __SPROFGEN_BINARY_INSN_CACHE_H
#define __SPROFGEN_BINARY_INSN_CACHE_H

#include "util/sprofgen/binary/arch.h"
#include "util/sprofgen/binary/image.h"

/**
 * struct sp_insn_cache - the decoded instructions of one image
 * @image: the binary; not owned
 * @arch: its instruction set
 * @insn_flags: by pc, SP_INSN_FLAG_* values; 0 where nothing is decoded yet
 * @nr_decoded: number of bytes decoded
 * @function_starts: bitmap of the pcs at which a function starts, and so decoding can begin
 * @prologs: the subset for functions of known size, the only ones that llvm-profgen knows
 */
struct sp_insn_cache {
	const struct sp_image *image;
	const struct sp_arch *arch;
	u16 *insn_flags;
	size_t nr_decoded;
	unsigned long *function_starts;
	unsigned long *prologs;
};

/* At the start of an instruction: its size, its kind and whether it is in a prolog. */
#define SP_INSN_FLAG_SIZE 0x0f
#define SP_INSN_FLAG_KIND 0x70
#define SP_INSN_FLAG_KIND_SHIFT 4
#define SP_INSN_FLAG_PROLOG 0x80
/* At any other pc, the size is 0 and one of these is set. */
#define SP_INSN_FLAG_NO_CODE 0x10
#define SP_INSN_FLAG_MID_INSN 0x20
/* Computed on demand: the size of the call that returns to this pc, or SP_INSN_FLAG_NO_CALL. */
#define SP_INSN_FLAG_CALL_SHIFT 8
#define SP_INSN_FLAG_NO_CALL 0xff

/* Returns NULL for an instruction set that is not supported. */
const struct sp_arch *sp_arch__find(u16 machine);

/* @image must have a supported instruction set, and outlive @cache. */
void sp_insn_cache__init(struct sp_insn_cache *cache, const struct sp_image *image);
void sp_insn_cache__exit(struct sp_insn_cache *cache);
/* Frees the decoded flags. Later queries decode the instructions again. */
void sp_insn_cache__clear(struct sp_insn_cache *cache);

/* Slow paths of sp_insn_cache__get_flags() and sp_insn_cache__find_call_before(). */
u8 sp_insn_cache__decode_around(struct sp_insn_cache *cache, u32 pc);
u32 sp_insn_cache__decode_call_before(struct sp_insn_cache *cache, u32 pc);

/* In all of the following functions, @pc must be less than sp_image.pc_limit. */
static inline u8 sp_insn_cache__get_flags(struct sp_insn_cache *cache, u32 pc)
{
	return likely((u8)cache->insn_flags[pc]) ? cache->insn_flags[pc] :
						   sp_insn_cache__decode_around(cache, pc);
}

/* Returns 0 if no instruction starts at @pc. */
static inline u32 sp_insn_cache__get_size(struct sp_insn_cache *cache, u32 pc)
{
	return sp_insn_cache__get_flags(cache, pc) & SP_INSN_FLAG_SIZE;
}

static inline enum sp_insn_kind sp_insn_cache__get_kind(struct sp_insn_cache *cache, u32 pc)
{
	u8 flags = sp_insn_cache__get_flags(cache, pc);

	return flags & SP_INSN_FLAG_SIZE ? (flags & SP_INSN_FLAG_KIND) >> SP_INSN_FLAG_KIND_SHIFT :
					   SP_INSN_PLAIN;
}

/* Returns the next pc at which an instruction can start. */
static inline u32 sp_insn_cache__get_next_pc(struct sp_insn_cache *cache, u32 pc)
{
	return pc + (sp_insn_cache__get_size(cache, pc) ?: 1);
}

/* Returns the pc of the call whose return address is @pc, or SP_PC_NONE. */
static inline u32 sp_insn_cache__find_call_before(struct sp_insn_cache *cache, u32 pc)
{
	u32 size = cache->insn_flags[pc] >> SP_INSN_FLAG_CALL_SHIFT;

	if (unlikely(!size))
		size = sp_insn_cache__decode_call_before(cache, pc);
	return size == SP_INSN_FLAG_NO_CALL ? SP_PC_NONE : pc - size;
}

enum sp_insn_class sp_insn_cache__get_class(struct sp_insn_cache *cache, u32 pc);
/* Returns the bytes from @pc to the end of its section; data is NULL if @pc is not in code. */
struct sp_bytes sp_insn_cache__get_bytes(const struct sp_insn_cache *cache, u32 pc);
/* Returns the target of the direct branch at @pc, or SP_PC_OUTSIDE if it is not in the image. */
u32 sp_insn_cache__get_target(struct sp_insn_cache *cache, u32 pc);
/*
 * Returns whether execution can reach @end from @start without a taken branch. A kernel can have
 * patched any jump or call in between to a no-op.
 */
bool sp_insn_cache__falls_through(struct sp_insn_cache *cache, u32 start, u32 end);
/* Returns whether the instruction at @pc can be a call, and so a frame of a context. */
bool sp_insn_cache__is_call(struct sp_insn_cache *cache, u32 pc);
bool sp_insn_cache__in_one_function(const struct sp_insn_cache *cache, u32 a, u32 b);
/*
 * Returns the last start of a function of known size at or before @pc, or SP_PC_NONE. Stripping
 * does not change the result for code that has unwind tables.
 */
u32 sp_insn_cache__find_function_start(const struct sp_insn_cache *cache, u32 pc);
bool sp_insn_cache__starts_function(const struct sp_insn_cache *cache, u32 pc);
/* Matches a function's first two instructions, a return, and the instruction before a return. */
bool sp_insn_cache__in_prolog_or_epilog(struct sp_insn_cache *cache, u32 pc);

#endif /* __SPROFGEN_BINARY_INSN_CACHE_H */
