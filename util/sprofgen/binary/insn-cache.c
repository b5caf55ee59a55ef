// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/insn-cache.h"

#include <linux/bitmap.h>

#define PROLOG_INSNS 2
/* Once 1/DENSE_DIVISOR of the code is decoded, most pages of insn_flags will be used. */
#define DENSE_DIVISOR 8

const struct sp_arch *sp_arch__find(u16 machine)
{
	static const struct sp_arch *const archs[] = { &sp_arch_x86_64, &sp_arch_arm64 };

	for (size_t i = 0; i < ARRAY_SIZE(archs); i++) {
		if (archs[i]->machine == machine)
			return archs[i];
	}
	return NULL;
}

static void mark_start(void *arg, u32 pc)
{
	struct sp_insn_cache *cache = arg;

	__set_bit(pc, cache->function_starts);
	__set_bit(pc, cache->prologs);
}

static void mark_symbol(void *arg, const GElf_Sym *sym, const char *name)
{
	struct sp_insn_cache *cache = arg;
	u32 pc = sp_image__address_to_pc(cache->image, sym->st_value);
	int type = GELF_ST_TYPE(sym->st_info);

	if (type == STT_FUNC && sym->st_size)
		mark_start(cache, pc);
	/* Assembly functions can be untyped. On Arm, names with $ are mapping symbols. */
	else if (type == STT_FUNC || type == STT_GNU_IFUNC ||
		 (type == STT_NOTYPE && sym->st_shndx != SHN_ABS && *name != '$'))
		__set_bit(pc, cache->function_starts);
}

void sp_insn_cache__clear(struct sp_insn_cache *cache)
{
	free(cache->insn_flags);
	cache->nr_decoded = 0;
	/* If little code is sampled, only the pages for that code are faulted in. */
	cache->insn_flags =
		sp_new_array(cache->insn_flags, max(cache->image->pc_limit, SP_PC_FIRST) + 1);
}

void sp_insn_cache__init(struct sp_insn_cache *cache, const struct sp_image *image)
{
	size_t pc_limit = max(image->pc_limit, SP_PC_FIRST);

	*cache = (struct sp_insn_cache){ .image = image, .arch = sp_arch__find(image->machine) };
	sp_insn_cache__clear(cache);
	cache->function_starts = sp_new_array(cache->function_starts, BITS_TO_LONGS(pc_limit));
	cache->prologs = sp_new_array(cache->prologs, BITS_TO_LONGS(pc_limit));
	sp_image__visit_symbols(image, mark_symbol, cache);
	sp_image__visit_eh_frames(image, mark_start, cache);
	__clear_bit(SP_PC_OUTSIDE, cache->function_starts);
}

void sp_insn_cache__exit(struct sp_insn_cache *cache)
{
	free(cache->insn_flags);
	free(cache->function_starts);
	free(cache->prologs);
}

static const struct sp_code_range *find_section(const struct sp_insn_cache *cache, u32 pc)
{
	const struct sp_code_range *text = sp_vec__find_le(&cache->image->text, pc, pc);
	const struct sp_code_range *iplt = &cache->image->iplt;

	/* llvm-profgen decodes .iplt, starting at the first entry that has a symbol. */
	if (cache->image->iplt_is_code && pc - iplt->pc < iplt->size &&
	    find_next_bit(cache->function_starts, pc + 1, iplt->pc) <= pc)
		return iplt;
	return text && pc - text->pc < text->size ? text : NULL;
}

struct sp_bytes sp_insn_cache__get_bytes(const struct sp_insn_cache *cache, u32 pc)
{
	const struct sp_code_range *text = find_section(cache, pc);

	if (!text)
		return (struct sp_bytes){};
	return (struct sp_bytes){
		.data = cache->image->file.data + text->offset + (pc - text->pc),
		.size = text->size - (pc - text->pc),
	};
}

bool sp_insn_cache__starts_function(const struct sp_insn_cache *cache, u32 pc)
{
	return test_bit(pc, cache->function_starts);
}

u32 sp_insn_cache__find_function_start(const struct sp_insn_cache *cache, u32 pc)
{
	size_t word = BIT_WORD(pc);
	unsigned long bits = cache->prologs[word] & BITMAP_LAST_WORD_MASK(pc + 1);

	while (!bits && word)
		bits = cache->prologs[--word];
	pc = bits ? word * BITS_PER_LONG + __fls(bits) : SP_PC_NONE;
	return pc >= SP_PC_FIRST ? pc : SP_PC_NONE;
}

bool sp_insn_cache__in_one_function(const struct sp_insn_cache *cache, u32 a, u32 b)
{
	u32 end = max(a, b) + 1;

	return find_next_bit(cache->function_starts, end, min(a, b) + 1) == end;
}

static bool decode_insn(const struct sp_insn_cache *cache, u32 pc, const u8 *bytes, size_t size,
			struct sp_insn *insn)
{
	if (!cache->arch->decode(bytes, size, insn))
		return false;
	if (unlikely(cache->image->patches.thunks.nr || cache->image->patches.static_keys.nr))
		sp_patches__apply(cache->image, pc, insn);
	return true;
}

u8 sp_insn_cache__decode_around(struct sp_insn_cache *cache, u32 pc)
{
	const struct sp_code_range *text = find_section(cache, pc);
	u32 start = pc, size, nr_prolog_insns, dense_size = cache->image->pc_limit / DENSE_DIVISOR;
	struct sp_bytes bytes;

	if (!text)
		return cache->insn_flags[pc] = SP_INSN_FLAG_NO_CODE;
	while (start > text->pc && !sp_insn_cache__starts_function(cache, start))
		start--;
	size = find_next_bit(cache->function_starts, text->pc + text->size, pc + 1) - start;
	nr_prolog_insns = test_bit(start, cache->prologs) ? PROLOG_INSNS : 0;
	bytes = sp_insn_cache__get_bytes(cache, start);

	if (cache->nr_decoded < dense_size && cache->nr_decoded + size >= dense_size)
		sp_populate_pages(cache->insn_flags,
				  cache->image->pc_limit * sizeof(*cache->insn_flags));
	cache->nr_decoded += size;
	for (u32 offset = 0; offset < size; offset++)
		cache->insn_flags[start + offset] = SP_INSN_FLAG_MID_INSN;
	for (u32 offset = 0; bytes.data && offset < min_t(size_t, size, bytes.size);) {
		struct sp_insn insn;

		if (!decode_insn(cache, start + offset, bytes.data + offset, bytes.size - offset,
				 &insn)) {
			offset += cache->arch->min_insn_size;
			continue;
		}
		/* llvm-profgen cannot decode it, and treats it as outside the binary. */
		if (insn.authenticates && cache->image->ignore_pauth_branches) {
			cache->insn_flags[start + offset] = SP_INSN_FLAG_NO_CODE;
			offset += insn.size;
			continue;
		}
		cache->insn_flags[start + offset] = insn.size |
						    insn.kind << SP_INSN_FLAG_KIND_SHIFT |
						    (nr_prolog_insns ? SP_INSN_FLAG_PROLOG : 0);
		if (nr_prolog_insns)
			nr_prolog_insns--;
		offset += insn.size;
	}
	return cache->insn_flags[pc];
}

enum sp_insn_class sp_insn_cache__get_class(struct sp_insn_cache *cache, u32 pc)
{
	u32 size = sp_insn_cache__get_size(cache, pc);

	return size ? cache->arch->classify(sp_insn_cache__get_bytes(cache, pc).data, size) :
		      SP_CLASS_PADDING;
}

u32 sp_insn_cache__get_target(struct sp_insn_cache *cache, u32 pc)
{
	struct sp_bytes bytes = sp_insn_cache__get_bytes(cache, pc);
	struct sp_insn insn;

	if (!bytes.data || !decode_insn(cache, pc, bytes.data, bytes.size, &insn))
		return SP_PC_OUTSIDE;
	return sp_image__address_to_pc(cache->image, cache->image->base + pc + insn.displacement);
}

/* An ftrace call site is decoded as SP_INSN_TRAP, and is a call while ftrace is enabled. */
static bool can_call(const struct sp_insn_cache *cache, enum sp_insn_kind kind)
{
	return sp_insn_kind__is_call(kind) ||
	       (kind == SP_INSN_TRAP && cache->image->patches.self_modifying);
}

bool sp_insn_cache__is_call(struct sp_insn_cache *cache, u32 pc)
{
	return pc >= SP_PC_FIRST && can_call(cache, sp_insn_cache__get_kind(cache, pc));
}

u32 sp_insn_cache__decode_call_before(struct sp_insn_cache *cache, u32 pc)
{
	u32 call_size = 1;

	while (pc >= SP_PC_FIRST && call_size < SP_INSN_MAX_SIZE &&
	       !sp_insn_cache__get_size(cache, pc - call_size))
		call_size++;
	if (pc < SP_PC_FIRST || sp_insn_cache__get_size(cache, pc - call_size) != call_size ||
	    !can_call(cache, sp_insn_cache__get_kind(cache, pc - call_size)))
		call_size = SP_INSN_FLAG_NO_CALL;
	cache->insn_flags[pc] = sp_insn_cache__get_flags(cache, pc) |
				call_size << SP_INSN_FLAG_CALL_SHIFT;
	return call_size;
}

bool sp_insn_cache__falls_through(struct sp_insn_cache *cache, u32 start, u32 end)
{
	bool patched = cache->image->patches.self_modifying &&
		       sp_insn_cache__in_one_function(cache, start, end);

	for (u32 pc = start; pc < end; pc = sp_insn_cache__get_next_pc(cache, pc)) {
		enum sp_insn_kind kind = sp_insn_cache__get_kind(cache, pc);

		if ((patched ? kind == SP_INSN_RETURN : kind >= SP_INSN_JUMP) ||
		    sp_insn_cache__get_flags(cache, pc) == SP_INSN_FLAG_NO_CODE)
			return false;
	}
	return start <= end;
}

bool sp_insn_cache__in_prolog_or_epilog(struct sp_insn_cache *cache, u32 pc)
{
	u32 next = sp_insn_cache__get_next_pc(cache, pc);

	return sp_insn_cache__get_size(cache, pc) &&
	       ((sp_insn_cache__get_flags(cache, pc) & SP_INSN_FLAG_PROLOG) ||
		sp_insn_cache__get_kind(cache, pc) == SP_INSN_RETURN ||
		(next < cache->image->pc_limit &&
		 sp_insn_cache__get_kind(cache, next) == SP_INSN_RETURN));
}
