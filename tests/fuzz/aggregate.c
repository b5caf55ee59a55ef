// SPDX-License-Identifier: GPL-2.0
/* The input is an aggregate file or its body. Its counts are applied to the test program. */
#include "fuzz.h"
#include "util/sprofgen/format/aggregate-file.h"

static void convert_binary(struct sp_aggregate_binary *binary, u32 option_bits)
{
	struct sp_targets targets = {};
	struct sp_target *target = sp_targets__add(&targets, "", &binary->build_id);

	target->image = fuzz__open_program();
	if (binary->counts.ranges.nr &&
	    sp_sorted_counts__get_max_pc(&binary->counts) < target->image->pc_limit) {
		sp_target__add_sorted_counts(target, &binary->counts);
		fuzz__convert(target, option_bits);
	}
	sp_targets__exit(&targets);
}

/* An aggregate that the decoder accepts must merge into one that it accepts too. */
static void merge_and_convert(struct sp_aggregate *part, u32 option_bits)
{
	struct sp_aggregate sum = {}, decoded;
	struct sp_buffer body = {};

	sp_aggregate__add(&sum, part, 1 + option_bits % 3, "input");
	sp_aggregate__finalize(&sum);
	sp_aggregate__encode(&sum, &body);
	if (sp_aggregate__decode(&decoded, (struct sp_bytes){ body.v, body.nr }, "sum"))
		abort();
	sp_vec__for_each(binary, &decoded.binaries)
		convert_binary(binary, option_bits);
	sp_aggregate__exit(&decoded);
	sp_aggregate__exit(&sum);
	sp_vec__free(&body);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct sp_aggregate part;
	FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;

	if (!file)
		return 0;
	sp_aggregate__read(&part, file, "input");
	sp_aggregate__exit(&part);
	fclose(file);
	if (!sp_aggregate__decode(&part, (struct sp_bytes){ data, size }, "input"))
		merge_and_convert(&part, size);
	sp_aggregate__exit(&part);
	return 0;
}
