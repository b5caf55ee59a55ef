// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/input/targets.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/base/output-path.h"
#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/input/default-target.h"
#include "util/sprofgen/session/locate.h"

static void set_drop_reason(struct sp_input_set *inputs, const struct sp_target *target,
			    enum sp_drop_reason reason)
{
	while (inputs->target_drop_reasons.nr < inputs->result.registry.targets.nr)
		sp_vec__push(&inputs->target_drop_reasons, SP_DROP_OTHER_BINARY);
	inputs->target_drop_reasons.v[target->index] = reason;
}

void sp_input_set__keep_target(struct sp_input_set *inputs, const struct sp_target *target)
{
	set_drop_reason(inputs, target, SP_KEPT);
}

/* Whether @file is the file of @target, or another copy of that build. */
static bool is_file_of(const struct sp_binary_file *file, const struct sp_target *target)
{
	if (file->build_id.size)
		return sp_build_id__equal(&file->build_id, &target->build_id);
	return target->image && sp_is_same_file(file->path, target->image->path);
}

/* Whether the run can succeed without an output for @target. */
static bool is_optional(const struct sp_input_set *inputs, const struct sp_target *target)
{
	sp_vec__for_each(file, &inputs->binary_set.files) {
		if (file->is_explicit && is_file_of(file, target))
			return false;
	}
	return inputs->all || inputs->combines;
}

int sp_input_set__skip_target(struct sp_input_set *inputs, const struct sp_target *target,
			      const char *fmt, ...)
{
	char reason[3 * PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof(reason), fmt, args);
	va_end(args);
	set_drop_reason(inputs, target, SP_DROP_NO_PROFILE);
	if (is_optional(inputs, target)) {
		sp_note("Skipped:  %s", reason);
		return 0;
	}
	sp_print_error("%s", reason);
	if (inputs->alternatives)
		sp_print_error("%s", inputs->alternatives);
	return -ENODATA;
}

static int cmp_target_names(const void *left, const void *right, void *arg __maybe_unused)
{
	const struct sp_target *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->name, b->name) ?: strcmp(a->build_id.text, b->build_id.text);
}

int sp_input_set__add_selected(struct sp_input_set *inputs, struct sp_target *target)
{
	char *mismatch = sp_target__check_code_match(target);
	const char *error_message = target->error_message ?: mismatch;
	/* A policy that drops samples may have dropped all of them. */
	const char *remedy = inputs->policy->drop_prolog_epilog ? ", or omit --profgen-compat" : "";
	int err = 0;

	if (error_message)
		err = sp_input_set__skip_target(inputs, target, "%s", error_message);
	else if (!target->counts.samples)
		err = sp_input_set__skip_target(
			inputs, target,
			"none of the samples in %s can be used. Record for longer%s", target->name,
			remedy);
	else
		sp_vec__push(&inputs->selected, target);
	free(mismatch);
	return err;
}

static int select_one_target(struct sp_input_set *inputs)
{
	const struct sp_target_registry *registry = &inputs->result.registry;
	/* A recording of only the kernel can still have a few samples in user space. */
	bool is_kernel_profile = registry->kernel && registry->kernel_only;
	struct sp_target *target = NULL;

	if (!registry->requested && !is_kernel_profile)
		target = sp_find_project_target(&registry->targets);
	if (!target)
		target = sp_target_registry__select_default(registry);
	if (!registry->requested)
		inputs->alternatives = sp_format_alternatives(&registry->targets, target);
	if (target)
		return sp_input_set__add_selected(inputs, target);
	if (inputs->alternatives)
		sp_print_error("%s", inputs->alternatives);
	return -ENOENT;
}

/* Checks that @file, which --binary names, is one of the selected targets. */
static int check_is_selected(const struct sp_input_set *inputs, const struct sp_binary_file *file)
{
	sp_vec__for_each(target, &inputs->selected) {
		if (is_file_of(file, *target))
			return 0;
	}
	sp_vec__for_each(entry, &inputs->result.registry.targets) {
		const struct sp_target *target = *entry;

		if (target->nr_ip_samples && target->build_id.size && !is_file_of(file, target) &&
		    !strcmp(basename(target->name), basename(file->path)))
			return sp_error(
				-ESTALE,
				"%s has build-id %s, but the recorded %s has build-id %s. Pass that build with --binary, or record again",
				file->path, file->build_id.size ? file->build_id.text : "none",
				target->name, target->build_id.text);
	}
	return sp_error(-ENODATA,
			"no samples are in %s. 'perf sprofgen list' shows the sampled binaries",
			file->path);
}

static bool should_convert(const struct sp_input_set *inputs, const struct sp_target *target)
{
	if (!target->counts.samples && !(target->error_message && target->nr_ip_samples))
		return false;
	/* vmlinux is also opened for the sake of its modules. */
	return !inputs->combines || strcmp(target->name, SP_VMLINUX) ||
	       sp_binary_set__contains(&inputs->binary_set, target->name, &target->build_id);
}

int sp_input_set__select_targets(struct sp_input_set *inputs)
{
	int err = 0;

	if (!inputs->all && !inputs->combines)
		return select_one_target(inputs);
	sp_vec__for_each(target, &inputs->result.registry.targets) {
		if (!err && should_convert(inputs, *target))
			err = sp_input_set__add_selected(inputs, *target);
	}
	sp_vec__for_each(file, &inputs->binary_set.files) {
		if (!err && file->is_explicit)
			err = check_is_selected(inputs, file);
	}
	if (!err && inputs->combines && !inputs->selected.nr)
		err = sp_error(
			-ENODATA,
			"no usable sampled binary is under %s. 'perf sprofgen list' shows the sampled binaries",
			inputs->binaries.v[0]);
	sp_vec__sort(&inputs->selected, cmp_target_names, NULL);
	return err;
}

void sp_input_set__count_samples(const struct sp_input_set *inputs, u64 samples[SP_DROP__NR])
{
	const enum sp_drop_reason *reasons = inputs->target_drop_reasons.v;
	u64 nr_uncounted = 0;

	if (!inputs->target_drop_reasons.nr)
		return;
	sp_sample_stats__compute_totals(&inputs->result.stats, reasons, samples);

	/*
	 * Samples in a binary that was unavailable during aggregation are stored as other_binary.
	 * Reclassify them as not_counted.
	 */
	for (size_t i = 0; i < inputs->nr_uncounted.nr; i++) {
		if (reasons[i] == SP_KEPT)
			sp_sat_add_to(&nr_uncounted, inputs->nr_uncounted.v[i]);
	}
	nr_uncounted = min(nr_uncounted, samples[SP_DROP_OTHER_BINARY]);
	samples[SP_DROP_OTHER_BINARY] -= nr_uncounted;
	sp_sat_add_to(&samples[SP_DROP_NOT_COUNTED], nr_uncounted);
}
