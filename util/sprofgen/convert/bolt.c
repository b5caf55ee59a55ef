// SPDX-License-Identifier: GPL-2.0
/* Profiles for BOLT, which are by address and therefore need no debug info. */
#include "util/sprofgen/base/shell-quote.h"
#include "util/sprofgen/convert/conversion.h"
#include "util/sprofgen/format/bolt.h"

static void add_usage_notes(struct sp_conversion *conversion, bool has_branches)
{
	const struct sp_image *image = conversion->target->image;
	struct sp_output_summary *summary = &conversion->summary;
	char *binary = sp_shell_quote_path(image->path);

	if (!has_branches)
		sp_output_summary__add_note(
			summary,
			"there are no branch stacks, so these are plain samples; BOLT gains more from perf record -b");
	else if (conversion->target->counts.sample_kinds & SP_KIND_IP_SAMPLES)
		sp_output_summary__add_note(
			summary,
			"BOLT reads one kind of sample, so those without branch stacks were omitted");
	if (!sp_image__has_section(image, ".symtab"))
		sp_output_summary__add_note(
			summary,
			"this binary is stripped; give BOLT the same build with its symbols");
	else if (!sp_image__has_section(image, ".rela.text"))
		sp_output_summary__add_note(
			summary,
			"BOLT can reorder functions only in a binary linked with -Wl,--emit-relocs");
	sp_output_summary__add_next(
		summary,
		"perf2bolt %s --pa%s -p %s -o perf.fdata && llvm-bolt %s -data=perf.fdata -reorder-blocks=ext-tsp -reorder-functions=cdsort -split-functions -o %s.bolt",
		binary, has_branches ? "" : " --ba", summary->quoted_path, binary, binary);
	free(binary);
}

static int write_bolt(struct sp_conversion *conversion)
{
	struct sp_target *target = conversion->target;
	struct sp_output *output = conversion->outputs[0];
	bool has_branches = target->counts.sample_kinds & ~SP_KIND_IP_SAMPLES;

	conversion->summary.ranges = sp_sum_range_totals(NULL, &target->counts);
	add_usage_notes(conversion, has_branches);
	if (has_branches)
		sp_write_bolt_branches(output, target);
	else
		sp_write_bolt_samples(output, target, &conversion->inputs->result.events);
	return 0;
}

const struct sp_format sp_format_bolt = {
	.name = "bolt",
	.suffixes = { ".preagg" },
	.needs = SP_NEEDS_MISPREDICTS,
	.write = write_bolt,
};
