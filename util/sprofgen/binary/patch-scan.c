// SPDX-License-Identifier: GPL-2.0
/* Finds the thunks and static keys of an image, and applies them to decoded instructions. */
#include "util/sprofgen/binary/elf-file.h"
#include "util/sprofgen/binary/image.h"

#define STATIC_KEY_SIZE 16
#define MAX_UNSIZED_THUNK_SIZE 64

struct scan {
	struct sp_image *image;
	u64 keys_start, keys_end;
	DECLARE_VEC(struct { u32 pc; }) function_starts;
};

static void add_symbol(void *arg, const GElf_Sym *sym, const char *name)
{
	struct scan *scan = arg;
	u32 pc = sp_image__address_to_pc(scan->image, sym->st_value);
	enum sp_thunk_kind kind = pc == SP_PC_OUTSIDE ? SP_THUNK_NONE :
							sp_thunk__classify_name(name);

	if (kind)
		sp_vec__push(&scan->image->patches.thunks,
			     { pc, pc + min_t(u64, sym->st_size, scan->image->pc_limit - pc),
			       kind });
	else if (!strcmp(name, "__start_" SP_STATIC_KEY_SECTION))
		scan->keys_start = sym->st_value;
	else if (!strcmp(name, "__stop_" SP_STATIC_KEY_SECTION))
		scan->keys_end = sym->st_value;
	else if (pc != SP_PC_OUTSIDE && GELF_ST_TYPE(sym->st_info) == STT_FUNC)
		sp_vec__push(&scan->function_starts, { pc });
}

/*
 * Assembly symbols often have no size. Such a thunk ends at the next function, or after one cache
 * line.
 */
static void set_missing_thunk_sizes(struct scan *scan)
{
	sp_vec__sort_by(&scan->function_starts, pc);
	sp_vec__for_each(thunk, &scan->image->patches.thunks) {
		size_t next = sp_vec__lower_bound(&scan->function_starts, pc, thunk->start + 1);

		if (thunk->end == thunk->start)
			thunk->end = min(thunk->start + MAX_UNSIZED_THUNK_SIZE,
					 next < scan->function_starts.nr ?
						 scan->function_starts.v[next].pc :
						 scan->image->pc_limit);
	}
}

static u32 read_relative_pc(const struct sp_image *image, struct sp_cursor *table, u64 address)
{
	address += sp_cursor__offset(table);
	return sp_image__address_to_pc(image, address + (s32)sp_cursor__read_le(table, 4));
}

/* An entry has the self-relative offsets of the patch site and its target, and then the key. */
static void read_static_keys(struct sp_image *image, u64 address, u64 size)
{
	struct sp_cursor table = sp_cursor__from_bytes(sp_image__get_bytes_at(image, address));

	while (sp_cursor__remaining(&table) >= STATIC_KEY_SIZE &&
	       sp_cursor__offset(&table) < size) {
		u32 pc = read_relative_pc(image, &table, address);
		u32 target = read_relative_pc(image, &table, address);

		sp_cursor__read_le(&table, 8);
		if (pc != SP_PC_OUTSIDE && target != SP_PC_OUTSIDE)
			sp_vec__push(&image->patches.static_keys, { pc, target });
	}
	sp_vec__sort_by(&image->patches.static_keys, pc);
}

static void add_kernel_tables(struct scan *scan)
{
	struct sp_image *image = scan->image;
	GElf_Shdr shdr;

	if (sp_elf__find_section(image->elf, SP_STATIC_KEY_SECTION, &shdr))
		read_static_keys(image, shdr.sh_addr, shdr.sh_size);
	else
		read_static_keys(image, scan->keys_start, scan->keys_end - scan->keys_start);
	if (sp_elf__find_section(image->elf, ".altinstr_aux", &shdr)) {
		u32 pc = sp_image__address_to_pc(image, shdr.sh_addr);

		if (pc != SP_PC_OUTSIDE)
			sp_vec__push(&image->patches.thunks,
				     { pc, pc + shdr.sh_size, SP_THUNK_FEATURE_TEST });
	}
	for (int kind = 1; image->is_module && kind < SP_THUNK__NR; kind++)
		sp_vec__push(&image->patches.thunks,
			     { SP_THUNK_PLACEHOLDER(kind), SP_THUNK_PLACEHOLDER(kind) + 1, kind });
}

static void mark_regions(struct sp_patches *patches)
{
	sp_vec__for_each(thunk, &patches->thunks) {
		for (u64 region = thunk->start / SP_THUNK_REGION;
		     region * SP_THUNK_REGION < thunk->end; region++)
			*sp_vec__get_or_grow(&patches->regions, region) = true;
	}
}

void sp_patches__scan(struct sp_image *image, bool in_kernel)
{
	struct scan scan = { .image = image };

	if (image->patches.scanned)
		return;
	image->patches.scanned = true;
	/* In x86 user space only a hardened build has thunks, so skip the symbols of others. */
	if (!in_kernel && image->machine == EM_X86_64 &&
	    !sp_thunk__has_hardening_symbols(sp_image__get_section(image, ".strtab")))
		return;
	image->patches.self_modifying = in_kernel;
	sp_image__visit_symbols(image, add_symbol, &scan);
	set_missing_thunk_sizes(&scan);
	if (in_kernel)
		add_kernel_tables(&scan);
	sp_vec__sort_by(&image->patches.thunks, start);
	mark_regions(&image->patches);
	sp_vec__free(&scan.function_starts);
}

/*
 * The code at @test is a comparison, a conditional branch to the instruction after the patch site,
 * and a jump to the alternative path. Returns the target of that jump.
 */
static u32 get_feature_test_target(const struct sp_image *image, u32 test)
{
	u32 pc = test;

	for (int i = 0; i < 3; i++) {
		struct sp_bytes bytes = sp_image__get_bytes_at(image, image->base + pc);
		struct sp_insn insn;

		if (!bytes.size || !sp_arch_x86_64.decode(bytes.data, bytes.size, &insn))
			break;
		if (insn.kind == SP_INSN_JUMP)
			return pc + insn.displacement;
		pc += insn.size;
	}
	return test;
}

void sp_patches__apply(const struct sp_image *image, u32 pc, struct sp_insn *insn)
{
	static const enum sp_insn_kind jumps[SP_THUNK__NR] = {
		[SP_THUNK_RETURN]	= SP_INSN_RETURN,
		[SP_THUNK_FORWARD]	= SP_INSN_JUMP_INDIRECT,
		[SP_THUNK_FEATURE_TEST]	= SP_INSN_COND,
	}, calls[SP_THUNK__NR] = {
		[SP_THUNK_FORWARD]	= SP_INSN_CALL_INDIRECT,
		[SP_THUNK_TRACER]	= SP_INSN_TRAP,
	};
	const struct sp_patches *patches = &image->patches;
	const struct sp_static_key *key = sp_vec__find_le(&patches->static_keys, pc, pc);

	if (key && key->pc == pc && (insn->kind == SP_INSN_PLAIN || insn->kind == SP_INSN_JUMP)) {
		insn->kind = SP_INSN_COND;
		insn->displacement = key->target - pc;
	} else if (insn->kind == SP_INSN_JUMP) {
		insn->kind = jumps[sp_patches__get_thunk_kind(patches, pc + insn->displacement)] ?:
				     insn->kind;
		if (insn->kind == SP_INSN_COND)
			insn->displacement =
				get_feature_test_target(image, pc + insn->displacement) - pc;
	} else if (insn->kind == SP_INSN_CALL) {
		insn->kind = calls[sp_patches__get_thunk_kind(patches, pc + insn->displacement)] ?:
				     insn->kind;
	}
}
