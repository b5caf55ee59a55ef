// SPDX-License-Identifier: GPL-2.0
/*
 * Detects the type of each input, and reads it. An unweighted recording is counted directly in
 * the targets. All other inputs are summed in an aggregate, which is matched to binaries only at
 * the end, so that locating them cannot depend on the order of the inputs.
 */
#include "util/sprofgen/input/input-set.h"

#include <errno.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/format/aggregate-file.h"
#include "util/sprofgen/format/unsymbolized.h"
#include "util/sprofgen/input/aggregate-import.h"
#include "util/sprofgen/input/input-type.h"
#include "util/sprofgen/session/event-name.h"

/**
 * struct input_reader - the state of sp_input_set__read()
 * @inputs: the inputs; its policy is that of the first one, until all are read
 * @path: the current input
 * @weight: how many times it counts
 * @requested_code_hash: the code hash of --binary
 */
struct input_reader {
	struct sp_input_set *inputs;
	const char *path;
	u64 weight;
	struct sp_build_id requested_code_hash;
};

int sp_input_set__count_stdin(const struct sp_input_set *inputs)
{
	int nr = 0;

	sp_vec__for_each(file, &inputs->files) {
		if (!strcmp(file->path, "-"))
			nr++;
	}
	sp_vec__for_each(list, &inputs->lists) {
		if (!strcmp(*list, "-"))
			nr++;
	}
	return nr;
}

/* Checks that the current input, which is counted with @policy, can be added to the others. */
static int check_policy(struct input_reader *reader, const struct sp_count_policy *policy)
{
	struct sp_input_set *inputs = reader->inputs;
	const char *first = inputs->files.v[0].path;

	if (inputs->reader.unwind.policy->ignore_periods && !policy->ignore_periods)
		return sp_error(
			-EINVAL,
			"%s was aggregated without --profgen-compat, which acts on samples. Omit it, or aggregate the recordings again with it",
			reader->path);
	if (inputs->policy && inputs->policy != policy)
		return sp_error(
			-EINVAL,
			"%s was aggregated with --profgen-compat and %s is counted without it, so their weights do not add up. Use it for all or for none",
			policy->ignore_periods ? reader->path : first,
			policy->ignore_periods ? first : reader->path);
	inputs->policy = policy;
	return 0;
}

static int check_filters(const struct input_reader *reader, const struct sp_aggregate *part)
{
	const struct sp_input_set *inputs = reader->inputs;
	const char *event = inputs->reader.event;

	if (inputs->filter)
		return sp_error(
			-EINVAL,
			"--%s cannot apply to %s: an aggregate has no individual samples. Filter its recordings as they are aggregated",
			inputs->filter, reader->path);
	for (u32 id = 1; event && id < sp_string_pool__id_limit(&part->events); id++) {
		const char *name = sp_string_pool__get(&part->events, id);

		if (!sp_event_name__matches(name, event))
			return sp_error(
				-EINVAL,
				"--event=%s cannot apply to %s, an aggregate of %s. Select the event as its recordings are aggregated",
				event, reader->path, name);
	}
	return 0;
}

/* Whether --binary was given, and does not select @binary. */
static bool is_excluded(const struct input_reader *reader, const struct sp_aggregate_binary *binary)
{
	const struct sp_input_set *inputs = reader->inputs;
	const struct sp_target *requested = inputs->result.registry.requested;

	if (inputs->combines)
		return !sp_binary_set__contains(&inputs->binary_set, binary->name,
						&binary->build_id);
	return requested && !sp_aggregate_binary__matches(binary, &requested->build_id,
							  &reader->requested_code_hash);
}

static void add_part(const struct input_reader *reader, struct sp_aggregate *part)
{
	struct sp_input_set *inputs = reader->inputs;

	sp_vec__for_each(binary, &part->binaries) {
		if (is_excluded(reader, binary))
			sp_aggregate_binary__drop_counts(binary);
		else if (inputs->reader.unwind.ignore_stacks)
			sp_sorted_counts__flatten(&binary->counts);
	}
	sp_aggregate__add(&inputs->merged, part, reader->weight, reader->path);
}

/* Reads and closes @file, which may hold several concatenated aggregates. */
static int read_aggregates(struct input_reader *reader, FILE *file)
{
	int err;

	do {
		struct sp_aggregate part;

		err = sp_aggregate__read(&part, file, reader->path);
		if (!err)
			err = check_filters(reader, &part);
		if (!err)
			err = check_policy(reader, sp_count_policy__get(part.profgen_compat));
		if (!err)
			add_part(reader, &part);
		sp_aggregate__exit(&part);
	} while (!err && (ungetc(getc(file), file) != EOF || ferror(file)));
	fclose(file);
	return err;
}

static int init_registry(const struct sp_input_set *inputs, struct sp_target_registry *registry)
{
	int err = sp_target_registry__init(registry, &inputs->reader,
					   sp_input_set__get_binary(inputs),
					   inputs->all || inputs->aggregating || inputs->combines);

	if (inputs->combines)
		registry->binary_set = &inputs->binary_set;
	return err;
}

/* An aggregate loses the samples of an unavailable binary, so the main program must be usable. */
static int check_targets(const struct input_reader *reader, struct sp_target_registry *registry)
{
	struct sp_target *requested = registry->requested;
	const struct sp_target *main_target = requested;

	if (requested)
		requested->is_executable = requested->image->is_executable;
	sp_vec__for_each(entry, &registry->targets) {
		struct sp_target *target = *entry;

		if (!target->error_message)
			target->error_message = sp_target__check_code_match(target);
		if (!requested && target->is_executable &&
		    target->nr_ip_samples > (main_target ? main_target->nr_ip_samples : 0))
			main_target = target;
	}
	if (main_target && main_target->error_message && !reader->inputs->all)
		return sp_error(-ENOENT, "%s: %s%s", reader->path, main_target->error_message,
				requested ? "" : "; --all continues without it");
	if (registry->selection != SP_SELECT_ALL)
		return 0;
	sp_vec__for_each(target, &registry->targets) {
		if ((*target)->error_message && (*target)->nr_ip_samples)
			sp_note("Skipped:  %s: %s", reader->path, (*target)->error_message);
	}
	return 0;
}

static int aggregate_recording(struct input_reader *reader)
{
	struct sp_input_set *inputs = reader->inputs;
	struct sp_read_result result = {};
	struct sp_aggregate part;
	int err;

	err = init_registry(inputs, &result.registry);
	if (!err)
		err = sp_reader__read(&inputs->reader, reader->path, &result);
	if (!err)
		err = check_targets(reader, &result.registry);
	if (!err) {
		sp_aggregate__init(&part, &result.registry.targets, &result.stats, &result.events);
		part.profgen_compat = inputs->policy != sp_count_policy__get(false);
		add_part(reader, &part);
		sp_aggregate__exit(&part);
	}
	sp_read_result__exit(&result);
	return err;
}

u64 sp_input_set__get_base_address(const struct sp_input_set *inputs, const struct sp_image *image)
{
	GElf_Phdr phdr;

	if (!inputs->use_offset)
		return 0;
	for (int i = 0; inputs->from_first_segment && gelf_getphdr(image->elf, i, &phdr); i++) {
		if (phdr.p_type == PT_LOAD)
			return phdr.p_vaddr / SP_PC_FIRST * SP_PC_FIRST;
	}
	return image->base + SP_PC_FIRST;
}

static int read_unsymbolized(const struct input_reader *reader)
{
	struct sp_input_set *inputs = reader->inputs;
	struct sp_target *target = inputs->result.registry.requested;
	struct sp_sample_stats *stats = &inputs->result.stats;
	u32 disposition = sp_sample_stats__findnew_disposition(stats, 0, target->index, SP_KEPT);
	struct sp_line_reader lines;

	sp_prepare_requested_target(&inputs->result.registry);
	sp_line_reader__open(&lines, reader->path);
	lines.requires_newline = true;
	sp_read_unsymbolized(&lines, target, sp_input_set__get_base_address(inputs, target->image));
	if (inputs->reader.unwind.ignore_stacks)
		sp_counts__flatten(&target->counts);
	stats->dispositions.v[disposition].samples = target->counts.samples;
	sp_string_pool__intern(&inputs->result.events, "unknown (unsymbolized profile)");
	return sp_line_reader__close(&lines);
}

static int read_input(struct input_reader *reader)
{
	struct sp_input_set *inputs = reader->inputs;
	FILE *aggregate = NULL;
	int err = inputs->unsymbolized ? 0 : sp_open_if_aggregate(reader->path, &aggregate);

	if (err)
		return err;
	if (aggregate)
		return read_aggregates(reader, aggregate);
	err = check_policy(reader, inputs->reader.unwind.policy);
	if (err)
		return err;
	if (inputs->unsymbolized)
		return read_unsymbolized(reader);
	if (reader->weight != 1 || inputs->aggregating)
		return aggregate_recording(reader);
	return sp_reader__read(&inputs->reader, reader->path, &inputs->result);
}

static int read_lists(struct sp_input_set *inputs)
{
	sp_vec__for_each(list, &inputs->lists) {
		int err = sp_input_files__read_list(&inputs->files, *list);

		if (err)
			return err;
	}
	if (sp_input_set__count_stdin(inputs) > 1)
		return sp_error(-EINVAL,
				"standard input can be read only once. Remove - from the list");
	return 0;
}

int sp_input_set__read(struct sp_input_set *inputs)
{
	struct sp_target_registry *registry = &inputs->result.registry;
	struct input_reader reader = { .inputs = inputs };
	int err = 0;

	for (size_t i = 0; !err && inputs->combines && i < inputs->binaries.nr; i++)
		err = sp_binary_set__add(&inputs->binary_set, inputs->binaries.v[i]);
	if (!err)
		err = init_registry(inputs, registry);
	if (err)
		return err;
	if (registry->requested) {
		const struct sp_image *image = registry->requested->image;

		reader.requested_code_hash = sp_image__compute_code_hash(image);
	}
	err = read_lists(inputs);
	if (err)
		return err;
	sp_vec__for_each(file, &inputs->files) {
		reader.path = file->path;
		reader.weight = file->weight;
		err = read_input(&reader);
		if (err)
			return err;
	}

	sp_aggregate__finalize(&inputs->merged);
	registry->policy = inputs->policy;
	if (!inputs->aggregating)
		return sp_import_aggregate(inputs);
	sp_import_aggregate_stats(inputs);
	return 0;
}

void sp_input_set__exit(struct sp_input_set *inputs)
{
	sp_vec__free(&inputs->target_drop_reasons);
	sp_vec__free(&inputs->selected);
	sp_vec__free(&inputs->nr_uncounted);
	sp_aggregate__exit(&inputs->merged);
	sp_read_result__exit(&inputs->result);
	sp_binary_set__exit(&inputs->binary_set);
	free(inputs->alternatives);
	sp_vec__free(&inputs->binaries);
	sp_vec__free(&inputs->lists);
	sp_input_files__exit(&inputs->files);
}
