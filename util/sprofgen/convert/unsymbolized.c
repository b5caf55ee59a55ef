// SPDX-License-Identifier: GPL-2.0
/* --skip-symbolization: llvm-profgen's unsymbolized profile, which has counts by address. */
#include "util/sprofgen/base/shell-quote.h"
#include "util/sprofgen/convert/conversion.h"
#include "util/sprofgen/format/unsymbolized.h"
#include "util/sprofgen/gen/unsymbolized.h"

static unsigned int get_extra_needs(const struct sp_counts *counts)
{
	if (counts->named_calls.nr)
		return 0;
	if (counts->sample_kinds & SP_KIND_IP_SAMPLES)
		return SP_NEEDS_DEBUG_INFO | SP_NEEDS_RANGES;
	return counts->has_contexts ? SP_NEEDS_PROGRAM : 0;
}

static int check_input(struct sp_conversion *conversion)
{
	if (conversion->target->counts.named_calls.nr)
		return sp_conversion__skip(
			conversion, "the input is already unsymbolized. Omit --skip-symbolization");
	return 0;
}

/* The reader must use the same base address, and the same kind of context. */
static void add_next_command(struct sp_conversion *conversion, bool has_line_contexts)
{
	const struct sp_input_set *inputs = conversion->inputs;
	char *binary = sp_shell_quote_path(conversion->target->image->path);

	sp_output_summary__add_next(
		&conversion->summary, "perf sprofgen --binary %s --unsymbolized-profile=%s%s%s%s",
		binary, conversion->summary.quoted_path,
		inputs->use_offset ? "" : " --use-offset=0",
		inputs->from_first_segment ? " --use-first-loadable-segment-as-base" : "",
		has_line_contexts && conversion->config->by_lines ? " --use-dwarf-correlation" :
								    "");
	free(binary);
}

static int write_unsymbolized(struct sp_conversion *conversion)
{
	const struct sp_program *program = &conversion->program;
	struct sp_target *target = conversion->target;
	struct sp_unsymbolized profile = {
		.image = target->image,
		.base_address = sp_input_set__get_base_address(conversion->inputs, target->image),
		.has_contexts = target->counts.has_contexts,
	};
	bool has_line_contexts = profile.has_contexts && !program->by_probes && program->has_dwarf;
	int err = 0;

	sp_unsymbolized__add_counts(&profile, has_line_contexts ? program : NULL, &target->counts,
				    &conversion->gen);
	if (profile.records.nr)
		sp_write_unsymbolized(conversion->outputs[0], &profile);
	else
		err = sp_conversion__skip(conversion,
					  "no range or branch is in %s. Record for longer",
					  target->image->path);
	add_next_command(conversion, has_line_contexts);
	sp_string_pool__exit(&profile.contexts);
	sp_vec__free(&profile.records);
	return err;
}

const struct sp_format sp_format_unsymbolized = {
	.name = "unsymbolized",
	.suffixes = { ".unsym" },
	.needs = SP_NEEDS_CONTEXTS,
	.get_extra_needs = get_extra_needs,
	.prepare = check_input,
	.write = write_unsymbolized,
};
