// SPDX-License-Identifier: GPL-2.0
/* The input is a binary. Every branch instruction in it gets a count. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "util/sprofgen/counts/range-flags.h"

#define MAX_PC_LIMIT (1 << 20)

static void add_all_branches(struct sp_target *target)
{
	struct sp_insn_cache *insn_cache = sp_target__get_insn_cache(target);
	struct sp_counts *counts = &target->counts;
	u32 start = SP_PC_NONE, context = 0;

	for (u32 pc = SP_PC_FIRST; pc < target->image->pc_limit;
	     pc = sp_insn_cache__get_next_pc(insn_cache, pc)) {
		enum sp_insn_kind kind = sp_insn_cache__get_kind(insn_cache, pc);
		u32 to = sp_insn_kind__is_direct(kind) ? sp_insn_cache__get_target(insn_cache, pc) :
							 SP_PC_OUTSIDE;
		u32 id;

		if (!sp_insn_cache__get_size(insn_cache, pc))
			continue;
		start = start ?: pc;
		if (kind == SP_INSN_PLAIN)
			continue;
		to = sp_insn_cache__get_size(insn_cache, to) ? to : SP_PC_OUTSIDE;
		id = sp_counts__findnew_range(counts, start, pc, to);
		counts->ranges.v[id].flags =
			sp_branch_range__compute_flags(insn_cache, start, pc, to);
		counts->ranges.v[id].weight = 2 * pc;
		if (context)
			*sp_map__findnew(&counts->context_counts, sp_context_key(context, id)) = pc;
		if (sp_insn_kind__is_call(kind))
			context = sp_counts__findnew_context(counts, context % 4 ? context : 0, pc);
		start = SP_PC_NONE;
	}
	sp_counts__add_samples(counts, 1, 1, 1);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = memfd_create("binary", 0);
	char *path = sp_asprintf("/proc/self/fd/%d", fd);
	struct sp_targets targets = {};
	struct sp_target *target = sp_targets__add(&targets, path, &(struct sp_build_id){});
	const char *error_message;

	if (size && write(fd, data, size) == (ssize_t)size)
		target->image = sp_image__open(path, &error_message);
	if (target->image && sp_arch__find(target->image->machine) && target->image->text.nr &&
	    target->image->pc_limit < MAX_PC_LIMIT) {
		/* The padding of the ELF header selects the options. */
		target->counts.has_contexts = data[EI_PAD + 1] & 1;
		add_all_branches(target);
		if (!target->counts.has_contexts)
			sp_counts__flatten(&target->counts);
		fuzz__convert(target, data[EI_PAD]);
	}
	sp_targets__exit(&targets);
	free(path);
	close(fd);
	return 0;
}
