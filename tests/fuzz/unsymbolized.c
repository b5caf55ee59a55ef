// SPDX-License-Identifier: GPL-2.0
/* The input is an unsymbolized profile of the program, by address. */
#include "fuzz.h"
#include "util/sprofgen/format/unsymbolized.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct sp_line_reader lines = { .name = "input" };
	struct sp_targets targets = {};
	struct sp_target *target;

	if (!size)
		return 0;
	target = sp_targets__add(&targets, "", &(struct sp_build_id){});
	target->image = fuzz__open_program();
	lines.file = fmemopen((void *)data, size, "r");
	sp_read_unsymbolized(&lines, target, 0);
	/* Named calls require a line-based profile, which bit 0 selects. */
	if (!sp_line_reader__close(&lines))
		fuzz__convert(target, size | !!target->counts.named_calls.nr);
	sp_targets__exit(&targets);
	return 0;
}
