// SPDX-License-Identifier: GPL-2.0
/* Propeller profiles. With branch stacks they need the address map and symbols, but no lines. */
#include "util/sprofgen/base/shell-quote.h"
#include "util/sprofgen/convert/conversion.h"
#include "util/sprofgen/format/propeller.h"
#include "util/sprofgen/session/locate.h"

#define CLUSTER_SUFFIX "_cc_profile.txt"
#define SYMBOL_ORDER_SUFFIX "_ld_profile.txt"

#define MAP_FLAGS \
	"-fbasic-block-address-map (clang 18: -fbasic-block-sections=labels), and under LTO link it with -Wl,--lto-basic-block-address-map"

/* If a larger fraction of the jumps ends inside a block, the map does not describe the code. */
#define MAX_MID_BLOCK_FRACTION 0.3

static unsigned int get_extra_needs(const struct sp_counts *counts)
{
	if (counts->sample_kinds & (SP_KIND_IP_SAMPLES | SP_KIND_BRANCH_RECORDS))
		return SP_NEEDS_PROGRAM | SP_NEEDS_RANGES;
	return 0;
}

static bool has_symbol_table(const struct sp_image *image)
{
	return sp_image__has_section(image, ".symtab");
}

static bool has_pseudo_probes(const struct sp_image *image)
{
	return sp_image__has_section(image, ".pseudo_probe");
}

/* Returns the binary or else its debug file if @has_data is true of it, or NULL. */
static const struct sp_image *find_file(const struct sp_conversion *conversion,
					bool (*has_data)(const struct sp_image *image))
{
	const struct sp_binary_files *files = &conversion->request.files;

	if (has_data(files->image))
		return files->image;
	return files->debug && has_data(files->debug) ? files->debug : NULL;
}

static int read_address_map(struct sp_conversion *conversion)
{
	const struct sp_image *image = conversion->target->image, *map_file;
	struct sp_layout *layout;
	int err;

	if (image->is_module)
		return sp_conversion__skip(
			conversion,
			"%s is a kernel module; --format=propeller supports programs, shared libraries and vmlinux",
			image->path);
	if (!(conversion->needs & SP_NEEDS_PROGRAM)) {
		err = sp_conversion__open_files(conversion);
		if (err)
			return err;
	}
	map_file = find_file(conversion, sp_image__has_bb_addr_map);
	if (!map_file)
		return sp_conversion__skip(
			conversion,
			"%s has no .llvm_bb_addr_map section. Compile it with clang's " MAP_FLAGS
			"; if it was stripped, use --debug-binary",
			image->path);
	if (!find_file(conversion, has_symbol_table))
		return sp_conversion__skip(
			conversion,
			"%s has no symbol table. Give the unstripped file with --binary or --debug-binary",
			image->path);

	layout = sp_new_array(layout, 1);
	conversion->format_data = layout;
	/* clang 22 fails with ".sleb128 expression is not absolute" if probes span sections. */
	layout->keep_cold_blocks = find_file(conversion, has_pseudo_probes);
	err = sp_bb_addr_map__read(&layout->map, map_file, &conversion->request.sampled);
	sp_conversion__end_stage(conversion, "address map");
	return err;
}

static void add_statistics(struct sp_conversion *conversion, const struct sp_layout *layout)
{
	const struct sp_counts *counts = &conversion->target->counts;
	struct sp_output_summary *summary = &conversion->summary;
	double before = 0, after = 0;
	size_t nr_omitted = 0;

	sp_vec__for_each(index, &layout->function_order) {
		const struct sp_function_layout *function = &layout->functions[*index];

		before += function->jump_weight_before;
		if (!function->nr_names || function->is_ambiguous) {
			after += function->jump_weight_before;
			nr_omitted++;
		} else {
			after += function->jump_weight_after;
			summary->nr_functions++;
		}
	}
	summary->ranges = sp_sum_range_totals(NULL, counts);
	summary->ranges.counted =
		sp_counts__weight_to_samples(counts, layout->counts.mapped_weight);
	summary->ranges.unattributed =
		sp_counts__weight_to_samples(counts, layout->counts.unmapped_weight);
	if (before)
		sp_output_summary__add_note(
			summary,
			"the new layout changes the sampled taken jumps within functions by %+.1f%%",
			100 * (after / before - 1));
	if (layout->keep_cold_blocks)
		sp_output_summary__add_note(summary,
					    "functions are not split, because clang cannot split code with pseudo probes; to allow it, add -mllvm -sample-profile-remove-probe (under LTO, only -Wl,-mllvm,-sample-profile-remove-probe) to this build and the next");
	if (nr_omitted)
		sp_output_summary__add_note(
			summary,
			"%zu functions keep their block order, because they have no unique name; build with -g or -funique-internal-linkage-names",
			nr_omitted);
}

static void add_next_commands(struct sp_conversion *conversion)
{
	struct sp_output_summary *summary = &conversion->summary;
	const char *cluster_name = conversion->outputs[0]->name, *clusters = summary->quoted_path;
	char *symbol_order = sp_shell_quote_path(conversion->outputs[1]->name);
	/* -Wl splits its argument at commas. */
	const char *to_linker = strchr(clusters, ',') ? "-Xlinker " : "-Wl,";

	if (!strcmp(conversion->target->name, SP_VMLINUX)) {
		char *prefix = sp_asprintf(
			"%.*s", (int)(strlen(cluster_name) - strlen(CLUSTER_SUFFIX)), cluster_name);
		char *quoted_prefix = sp_shell_quote_path(prefix);

		sp_output_summary__add_next(
			summary, "make LLVM=1 CLANG_PROPELLER_PROFILE_PREFIX=%s", quoted_prefix);
		free(quoted_prefix);
		free(prefix);
	} else {
		sp_output_summary__add_next(
			summary,
			"clang -ffunction-sections -fbasic-block-sections=list=%s -fuse-ld=lld %s--symbol-ordering-file=%s -Wl,--no-warn-symbol-ordering",
			clusters, to_linker, symbol_order);
		sp_output_summary__add_next(
			summary, "under LTO, also link with %s--lto-basic-block-sections=%s",
			to_linker, clusters);
	}
	free(symbol_order);
}

static int write_propeller(struct sp_conversion *conversion)
{
	const struct sp_target *target = conversion->target;
	const struct sp_image *dwarf_file = find_file(conversion, sp_image__has_dwarf);
	struct sp_layout *layout = conversion->format_data;
	int err;

	sp_layout__compute(layout, &target->counts, &conversion->program, conversion->gen.jobs);
	sp_conversion__end_stage(conversion, "code layout");
	if (layout->counts.mid_block_weight > MAX_MID_BLOCK_FRACTION * layout->counts.jump_weight)
		return sp_conversion__skip(
			conversion,
			"the .llvm_bb_addr_map of %s does not match its code: %.0f%% of the sampled jumps end inside a block. Record a binary that was not rewritten after linking",
			target->image->path,
			100.0 * layout->counts.mid_block_weight / layout->counts.jump_weight);
	if (!layout->function_order.nr)
		return sp_conversion__skip(
			conversion,
			"no sampled function of %s is in its .llvm_bb_addr_map. Compile the hot code with "
			MAP_FLAGS,
			target->image->path);
	err = sp_layout__name_functions(layout, find_file(conversion, has_symbol_table),
					dwarf_file ?: target->image);
	if (err)
		return err;
	add_statistics(conversion, layout);
	if (!conversion->summary.nr_functions)
		return sp_conversion__skip(
			conversion,
			"no sampled function of %s has a unique symbol name. Build it with -g or -funique-internal-linkage-names, and keep its local symbols",
			target->image->path);

	sp_write_propeller_clusters(conversion->outputs[0], layout, &target->counts);
	sp_write_propeller_symbol_order(conversion->outputs[1], layout);
	add_next_commands(conversion);
	return 0;
}

static void free_layout(struct sp_conversion *conversion)
{
	sp_layout__exit(conversion->format_data);
	free(conversion->format_data);
}

const struct sp_format sp_format_propeller = {
	.name = "propeller",
	.suffixes = { CLUSTER_SUFFIX, SYMBOL_ORDER_SUFFIX },
	.get_extra_needs = get_extra_needs,
	.prepare = read_address_map,
	.write = write_propeller,
	.exit = free_layout,
};
