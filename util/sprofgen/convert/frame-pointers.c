// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/frame-pointers.h"

/* With callers for a larger fraction of the weight, the callchains came from unwind tables. */
#define MAX_FRACTION_WITH_CALLERS 0.9
/* Compiler options apply to whole files, so a few functions are representative. */
#define MAX_INSPECTED_FUNCTIONS 64

static double get_fraction_with_callers(const struct sp_counts *counts)
{
	double total = 0, with_callers = 0;

	sp_vec__for_each(range, &counts->ranges)
		total += range->weight;
	sp_map__for_each(entry, &counts->context_counts) {
		if (sp_context_key__context(entry->key))
			with_callers += entry->value;
	}
	sp_map__for_each(entry, &counts->ip_counts) {
		total += entry->value;
		if (sp_context_key__context(entry->key))
			with_callers += entry->value;
	}
	return total ? with_callers / total : 1;
}

/* Matches "mov %rsp, %rbp" on x86-64, and "add x29, sp, #offset" on AArch64. */
static bool sets_frame_pointer(const struct sp_insn_cache *cache, u32 pc)
{
	struct sp_cursor cursor = sp_cursor__from_bytes(sp_insn_cache__get_bytes(cache, pc));

	if (cache->image->machine == EM_X86_64)
		return sp_cursor__read_le(&cursor, 3) == 0xe58948;
	return (sp_cursor__read_le(&cursor, 4) & 0xffc003ff) == 0x910003fd;
}

/* Whether most of the sampled functions that make calls never set the frame pointer. */
static bool omits_frame_pointers(const struct sp_program *program)
{
	struct sp_insn_cache *cache = program->insn_cache;
	size_t nr_with = 0, nr_without = 0;

	sp_vec__for_each(function, &program->functions) {
		bool has_frame = false, has_call = false;
		u32 pc = function->start;

		/* A fragment of a function has no prolog. */
		if (!function->callee)
			continue;
		for (; pc < function->end && !has_frame;
		     pc = sp_insn_cache__get_next_pc(cache, pc)) {
			has_frame = sets_frame_pointer(cache, pc);
			has_call |= sp_insn_cache__is_call(cache, pc);
		}
		if (has_frame)
			nr_with++;
		else if (has_call)
			nr_without++;
		if (nr_with + nr_without == MAX_INSPECTED_FUNCTIONS)
			break;
	}
	return nr_without > nr_with;
}

bool sp_lacks_frame_pointers(const struct sp_program *program, const struct sp_counts *counts)
{
	return counts->has_contexts && !program->insn_cache->image->has_orc &&
	       omits_frame_pointers(program) &&
	       get_fraction_with_callers(counts) < MAX_FRACTION_WITH_CALLERS;
}
