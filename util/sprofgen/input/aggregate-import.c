// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/input/aggregate-import.h"

#include <errno.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/session/locate.h"

struct sp_target *sp_prepare_requested_target(struct sp_target_registry *registry)
{
	struct sp_target *target = registry->requested;
	const char *name = target == registry->vmlinux ? SP_VMLINUX : target->image->path;

	return sp_target_registry__findnew(registry, name, &target->build_id);
}

static struct sp_target *findnew_target(struct sp_target_registry *registry,
					const struct sp_aggregate_binary *binary)
{
	const struct sp_file_identity identity = {
		.build_id = binary->build_id,
		.code_hash = binary->code_hash,
	};
	struct sp_target *target =
		sp_target_registry__findnew_build(registry, binary->name, &identity);
	struct sp_target *missing;
	char *error_message;

	if (!target->image && strcmp(binary->name, SP_VMLINUX))
		target->is_executable = binary->is_executable;
	/* The registry finds a kernel or a module without regard to its code hash. */
	error_message = target->image ? sp_image__check_identity(target->image, &identity) : NULL;
	if (!error_message)
		return target;

	missing = sp_targets__add(&registry->targets, binary->name, &binary->build_id);
	missing->is_executable = binary->is_executable;
	missing->error_message = error_message;
	return missing;
}

static int import_binary(struct sp_input_set *inputs, struct sp_aggregate_binary *binary,
			 struct sp_target *target)
{
	sp_sat_add_to(&target->nr_ip_samples, binary->nr_ip_samples);
	sp_sat_add_to(sp_vec__get_or_grow(&inputs->nr_uncounted, target->index),
		      binary->nr_uncounted);
	if (!target->image)
		return 0;
	if (binary->max_pc >= target->image->pc_limit)
		return sp_error(
			-ERANGE,
			"%s has counts beyond the end of the code of %s, so it is corrupt or of another build. Aggregate its recordings again",
			binary->max_pc_input, target->image->path);
	target->unverified |= binary->unverified;
	sp_sat_add_to(&target->nr_branches, binary->nr_branches);
	sp_sat_add_to(&target->nr_mid_insn_addrs, binary->nr_mid_insn_addrs);
	sp_target__add_sorted_counts(target, &binary->counts);
	return 0;
}

/* Modules are searched for in the build tree of their kernel, so locate vmlinux first. */
static void locate_kernel(struct sp_target_registry *registry, const struct sp_aggregate *merged)
{
	registry->kernel_only = true;
	sp_vec__for_each(binary, &merged->binaries) {
		if (binary->is_executable && strcmp(binary->name, SP_VMLINUX))
			registry->kernel_only = false;
	}
	sp_vec__for_each(binary, &merged->binaries) {
		if (!strcmp(binary->name, SP_VMLINUX))
			sp_target_registry__findnew(registry, binary->name, &binary->build_id);
	}
}

/* @targets has the target for each binary of @inputs->merged. */
static void import_stats(struct sp_input_set *inputs, const struct sp_targets *targets)
{
	u32 *indexes = sp_new_array(indexes, targets->nr);

	for (size_t i = 0; i < targets->nr; i++)
		indexes[i] = targets->v[i]->index;
	sp_sample_stats__add(&inputs->result.stats, &inputs->merged.stats, indexes, 1);
	sp_string_pool__intern_all(&inputs->result.events, &inputs->merged.events);
	free(indexes);
}

int sp_import_aggregate(struct sp_input_set *inputs)
{
	struct sp_target_registry *registry = &inputs->result.registry;
	struct sp_targets targets = {};
	const char *error_message = NULL;
	int err = 0;

	locate_kernel(registry, &inputs->merged);
	sp_vec__for_each(binary, &inputs->merged.binaries) {
		struct sp_target *target = findnew_target(registry, binary);

		sp_vec__push(&targets, target);
		error_message = error_message ?: target->error_message;
		err = import_binary(inputs, binary, target);
		sp_sorted_counts__exit(&binary->counts);
		if (err)
			goto out;
	}
	if (error_message && registry->requested && !registry->requested->counts.samples)
		err = sp_error(-ESTALE, "%s", error_message);
	else
		import_stats(inputs, &targets);
out:
	sp_vec__free(&targets);
	return err;
}

void sp_import_aggregate_stats(struct sp_input_set *inputs)
{
	sp_vec__for_each(binary, &inputs->merged.binaries) {
		struct sp_target *target = sp_targets__add(&inputs->result.registry.targets,
							   binary->name, &binary->build_id);

		target->counts.samples = binary->counts.samples;
		sp_vec__push(&inputs->selected, target);
		if (binary->counts.samples || (!inputs->binaries.nr && *binary->name != '['))
			*sp_vec__get_or_grow(&inputs->nr_uncounted, target->index) =
				binary->nr_uncounted;
	}
	import_stats(inputs, &inputs->selected);
}
