// SPDX-License-Identifier: GPL-2.0
/* The input is the program's .llvm_bb_addr_map. It is parsed, and used to lay out every branch. */
#include "fuzz.h"
#include "util/sprofgen/counts/range-flags.h"
#include "util/sprofgen/layout/layout.h"

/* Gives each direct branch of the program a range, from the previous branch on. */
static void add_branches(struct sp_counts *counts, struct sp_pc_set *pcs,
			 const struct sp_image *image)
{
	struct sp_insn_cache insn_cache;

	sp_counts__init(counts);
	sp_counts__add_samples(counts, 1, 1, 1);
	sp_insn_cache__init(&insn_cache, image);
	sp_vec__for_each(text, &image->text) {
		u32 start = text->pc;

		for (u32 pc = start; pc < text->pc + text->size;
		     pc = sp_insn_cache__get_next_pc(&insn_cache, pc)) {
			u32 to, id;

			if (!sp_insn_kind__is_direct(sp_insn_cache__get_kind(&insn_cache, pc)))
				continue;
			to = sp_insn_cache__get_target(&insn_cache, pc);
			id = sp_counts__findnew_range(counts, start, pc, to);
			counts->ranges.v[id].flags =
				sp_branch_range__compute_flags(&insn_cache, start, pc, to);
			counts->ranges.v[id].weight = 1 + sp_hash(pc) % 1000;
			sp_vec__push(pcs, pc);
			start = pc;
		}
	}
	sp_insn_cache__exit(&insn_cache);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct sp_image *image;
	static struct sp_counts counts;
	static struct sp_pc_set pcs;
	struct sp_bytes input = { .data = data, .size = size };
	struct sp_layout layout = {};

	if (!image) {
		image = fuzz__open_program();
		add_branches(&counts, &pcs, image);
	}
	if (!sp_bb_addr_map__parse(&layout.map, image, input, &pcs)) {
		sp_bb_addr_map__sort(&layout.map);
		sp_layout__compute(&layout, &counts, NULL, 1);
		sp_layout__name_functions(&layout, image, image);
	}
	sp_layout__exit(&layout);
	return 0;
}
