// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/target-registry.h"

#include <errno.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/session/binary-set.h"
#include "util/sprofgen/session/build-id.h"
#include "util/sprofgen/session/locate.h"
#include "util/sprofgen/session/reader.h"

static bool is_vmlinux(const char *name)
{
	return !strcmp(name, SP_VMLINUX);
}

static bool is_in_kernel(const char *name)
{
	return is_vmlinux(name) || sp_locate__module_len(name);
}

/* Returns the slot of a key with the two given parts. It is valid until the next call. */
static struct sp_target **findnew_slot(struct sp_target_registry *registry, const char *prefix,
				       const char *text)
{
	char *key = sp_asprintf("%s %s", prefix, text);
	u32 id = sp_string_pool__intern(&registry->keys, key);

	free(key);
	return sp_vec__get_or_grow(&registry->by_key, id);
}

static struct sp_target *add_requested(struct sp_target_registry *registry, const char *path)
{
	struct sp_target *target;
	char *error_message;
	struct sp_image *image = sp_locate__open(path, &error_message);

	if (!image) {
		sp_print_error("%s", error_message);
		free(error_message);
		return NULL;
	}
	target = sp_targets__add(&registry->targets, path, &image->build_id);
	target->image = image;
	return target;
}

int sp_target_registry__init(struct sp_target_registry *registry,
			     const struct sp_reader_config *config, const char *path, bool all)
{
	*registry = (struct sp_target_registry){
		.selection = all ? SP_SELECT_ALL : SP_SELECT_EXECUTABLES,
		.exclude_user = config->kernel,
		.policy = config->unwind.policy,
	};
	if (path) {
		const struct sp_image *image;

		registry->requested = add_requested(registry, path);
		if (!registry->requested)
			return -EINVAL;
		image = registry->requested->image;
		if (!image->is_module && (config->kernel || sp_is_kernel_address(image->base)))
			registry->vmlinux = registry->requested;
	}
	if (config->vmlinux && !registry->vmlinux) {
		registry->vmlinux = add_requested(registry, config->vmlinux);
		if (!registry->vmlinux)
			return -EINVAL;
		if (!path && !all)
			registry->requested = registry->vmlinux;
	}
	if (registry->vmlinux)
		registry->kernel = registry->vmlinux->image;
	if (registry->requested)
		registry->selection = SP_SELECT_REQUESTED;
	return 0;
}

void sp_target_registry__exit(struct sp_target_registry *registry)
{
	sp_targets__exit(&registry->targets);
	sp_string_pool__exit(&registry->keys);
	sp_vec__free(&registry->by_key);
	free(registry->release);
}

void sp_target_registry__set_release(struct sp_target_registry *registry, const char *release)
{
	free(registry->release);
	registry->release = release ? sp_strdup(release) : NULL;
}

/* The kernel replaces each dash in a module name with an underscore. */
static bool is_same_name(const char *a, const char *b)
{
	int len = sp_locate__module_len(a);

	if (!len || len != sp_locate__module_len(b))
		return !strcmp(a, b);
	while (len && (*a == *b || (strchr("-_", *a) && strchr("-_", *b)))) {
		a++;
		b++;
		len--;
	}
	return !len;
}

static bool has_requested_name(const struct sp_target_registry *registry, const char *name)
{
	const char *requested = registry->requested->image->path;
	char *real_path = realpath(requested, NULL);
	bool is_same = is_same_name(basename(name), basename(requested)) ||
		       (real_path && is_same_name(basename(name), basename(real_path)));

	free(real_path);
	return is_same;
}

/* The recording has no build ID for @name, but that file may still exist. */
static bool is_copy_of_requested(const struct sp_target_registry *registry, const char *name)
{
	const struct sp_image *requested = registry->requested->image;
	char *error_message = NULL;
	struct sp_image *image =
		requested->is_module != is_in_kernel(name) ?
			NULL :
			sp_locate__binary(name, &(struct sp_file_identity){}, &error_message);
	bool is_same = image &&
		       (requested->build_id.size ?
				sp_build_id__equal(&image->build_id, &requested->build_id) :
				image->file.size == requested->file.size &&
					!memcmp(image->file.data, requested->file.data,
						requested->file.size));

	sp_image__close(image);
	free(error_message);
	return is_same;
}

/* Distributions store debug info under the installed path, so a target takes the mapped name. */
static struct sp_target *set_target_name(struct sp_target *target, const char *name)
{
	free(target->name);
	target->name = sp_strdup(name);
	return target;
}

static void set_same_name_target(struct sp_target_registry *registry, struct sp_target *target,
				 const struct sp_file_identity *identity)
{
	registry->same_name_target = target;
	registry->same_name_identity = *identity;
}

static struct sp_target *match_vmlinux(struct sp_target_registry *registry,
				       const struct sp_build_id *build_id)
{
	struct sp_target *requested = registry->vmlinux, *target;

	if (!build_id->size || sp_build_id__equal(build_id, &requested->build_id))
		return set_target_name(requested, SP_VMLINUX);
	target = sp_targets__add(&registry->targets, SP_VMLINUX, build_id);
	target->error_message = sp_image__format_mismatch(requested->image, "the recorded kernel",
							  build_id, "--vmlinux");
	if (requested == registry->requested)
		set_same_name_target(registry, target,
				     &(struct sp_file_identity){ .build_id = *build_id });
	return target;
}

static bool is_requested(struct sp_target_registry *registry, const char *name,
			 const struct sp_file_identity *identity)
{
	if (!sp_file_identity__get_id(identity)->size)
		return has_requested_name(registry, name) || is_copy_of_requested(registry, name);
	if (!identity->code_hash.size)
		return sp_build_id__equal(&identity->build_id, &registry->requested->build_id);
	if (!sp_file_identity__get_id(&registry->requested_identity)->size)
		registry->requested_identity =
			sp_image__compute_identity(registry->requested->image);
	return sp_file_identity__equal(identity, &registry->requested_identity);
}

static struct sp_target *match_requested(struct sp_target_registry *registry, const char *name,
					 const struct sp_file_identity *identity)
{
	struct sp_target *target;

	if (is_requested(registry, name, identity))
		return set_target_name(registry->requested, name);
	target = sp_targets__add(&registry->targets, name, &identity->build_id);
	if (has_requested_name(registry, name))
		set_same_name_target(registry, target, identity);
	return target;
}

static bool is_kernel_default(const struct sp_target_registry *registry)
{
	return registry->exclude_user || registry->kernel_only;
}

/* Returns NULL if the set lacks the file, or has another build under its name. */
static struct sp_image *open_from_binary_set(const struct sp_target_registry *registry,
					     const char *name,
					     const struct sp_file_identity *identity)
{
	const struct sp_binary_file *file = NULL;
	struct sp_image *image = NULL;
	char *error_message = NULL;

	if (registry->binary_set)
		file = sp_binary_set__find(registry->binary_set, name, &identity->build_id);
	if (file)
		image = sp_locate__open(file->path, &error_message);
	if (image)
		error_message = sp_image__check_identity(image, identity);
	if (!error_message)
		return image;
	sp_image__close(image);
	free(error_message);
	return NULL;
}

static struct sp_image *locate_image(const struct sp_target_registry *registry, const char *name,
				     const struct sp_file_identity *identity, char **error_message)
{
	struct sp_image *image = open_from_binary_set(registry, name, identity);

	if (image)
		return image;
	if (is_vmlinux(name))
		return sp_locate__vmlinux(registry->release, &identity->build_id, error_message);
	if (is_in_kernel(name))
		return sp_locate__module(name, registry->kernel, &identity->build_id,
					 error_message);
	return sp_locate__binary(name, identity, error_message);
}

/* Takes ownership of @image, which is NULL if the file was not found. */
static struct sp_target *add_opened_target(struct sp_target_registry *registry, const char *name,
					   const struct sp_build_id *build_id,
					   struct sp_image *image)
{
	struct sp_target *target = sp_targets__add(&registry->targets, name, build_id);

	if (is_in_kernel(name))
		target->is_executable = is_vmlinux(name) && is_kernel_default(registry);
	else
		target->is_executable = image ? image->is_executable :
						!strstr(basename(name), ".so");
	if (target->is_executable || is_vmlinux(name) || registry->selection == SP_SELECT_ALL ||
	    sp_is_project_binary(name, image))
		target->image = image;
	else
		sp_image__close(image);
	return target;
}

/* Copies of one build share a target. Without a build ID or code hash, a path identifies it. */
static struct sp_target *open_target(struct sp_target_registry *registry, const char *name,
				     const struct sp_file_identity *identity)
{
	const struct sp_build_id *id = sp_file_identity__get_id(identity);
	struct sp_target *target = id->size ? *findnew_slot(registry, "build", id->text) : NULL;
	struct sp_target **slot;
	char *error_message = NULL;
	struct sp_image *image;

	if (target && !target->error_message)
		return target;
	image = locate_image(registry, name, identity, &error_message);
	if (!image && target) {
		free(error_message);
		return target;
	}
	if (!image) {
		target = add_opened_target(registry, name, &identity->build_id, NULL);
		target->error_message = error_message;
	} else {
		slot = image->build_id.size ?
			       findnew_slot(registry, "build", image->build_id.text) :
			       findnew_slot(registry, "path", image->path);
		/* A target whose file was missing stays unusable: its samples are not counted. */
		if (*slot && !(*slot)->error_message)
			sp_image__close(image);
		else
			*slot = add_opened_target(registry, name, &image->build_id, image);
		target = *slot;
	}
	if (id->size)
		*findnew_slot(registry, "build", id->text) = target;
	return target;
}

/* A module's returns and indirect calls go through thunks that only vmlinux identifies. */
static bool should_open(const struct sp_target_registry *registry, const char *name,
			const struct sp_build_id *build_id)
{
	if (registry->binary_set)
		return sp_binary_set__contains(registry->binary_set, name, build_id) ||
		       (is_vmlinux(name) && registry->binary_set->has_modules);
	if (registry->requested)
		return is_vmlinux(name) && registry->requested->image->is_module;
	if (!is_in_kernel(name))
		return !registry->exclude_user;
	return registry->selection == SP_SELECT_ALL ||
	       (is_vmlinux(name) && is_kernel_default(registry));
}

static struct sp_target *resolve_target(struct sp_target_registry *registry, const char *name,
					const struct sp_file_identity *identity)
{
	if (*name == '[')
		return sp_targets__add(&registry->targets, name, &(struct sp_build_id){});
	if (registry->vmlinux && is_vmlinux(name))
		return match_vmlinux(registry, &identity->build_id);
	if (should_open(registry, name, &identity->build_id))
		return open_target(registry, name, identity);
	if (registry->requested)
		return match_requested(registry, name, identity);
	return sp_targets__add(&registry->targets, name, &identity->build_id);
}

static void prepare_image(struct sp_target_registry *registry, struct sp_image *image,
			  const char *name)
{
	if (is_vmlinux(name))
		registry->kernel = image;
	if (registry->policy->resolve_thunks) {
		sp_patches__scan(image, image->is_module || is_vmlinux(name));
	} else if (!image->iplt_is_code) {
		/* Write these fields only once, because the unwinder's thread reads them. */
		image->iplt_is_code = true;
		image->ignore_pauth_branches = !registry->policy->decode_pauth_branches;
	}
}

struct sp_target *sp_target_registry__findnew_build(struct sp_target_registry *registry,
						    const char *name,
						    const struct sp_file_identity *identity)
{
	const char *id_text = sp_file_identity__get_id(identity)->text;
	struct sp_target *target = *findnew_slot(registry, id_text, name);

	if (target)
		return target;
	target = resolve_target(registry, name, identity);
	*findnew_slot(registry, id_text, name) = target;
	if (target->image)
		prepare_image(registry, target->image, name);
	target->unverified |= !identity->build_id.size;
	return target;
}

struct sp_target *sp_target_registry__findnew(struct sp_target_registry *registry, const char *name,
					      const struct sp_build_id *build_id)
{
	const struct sp_file_identity identity = { .build_id = *build_id };

	return sp_target_registry__findnew_build(registry, name, &identity);
}

static u64 get_nr_samples(const struct sp_target *target)
{
	return target ? max(target->nr_ip_samples, target->counts.samples) : 0;
}

static bool is_shell(const struct sp_target *target)
{
	static const char *const shells[] = {
		"sh", "bash", "dash", "ksh", "zsh", "busybox", "env",
	};

	for (size_t i = 0; i < ARRAY_SIZE(shells); i++) {
		if (!strcmp(basename(target->name), shells[i]))
			return true;
	}
	return false;
}

/* A shell ranks below every other program, because it is usually only the launcher. */
static int cmp_rank(const struct sp_target *a, const struct sp_target *b)
{
	if (is_shell(a) != is_shell(b))
		return is_shell(a) ? 1 : -1;
	return sp_cmp(get_nr_samples(b), get_nr_samples(a)) ?: strcmp(a->name, b->name);
}

static struct sp_target *find_most_sampled(const struct sp_target_registry *registry,
					   bool executables_only)
{
	struct sp_target *best = NULL;

	sp_vec__for_each(pos, &registry->targets) {
		struct sp_target *target = *pos;

		if (!get_nr_samples(target) || (executables_only && !target->is_executable))
			continue;
		if (!best || cmp_rank(target, best) < 0)
			best = target;
	}
	return best;
}

static bool is_requested_module_unmapped(const struct sp_target_registry *registry)
{
	sp_vec__for_each(mapped, &registry->by_key) {
		if (*mapped == registry->requested)
			return false;
	}
	return registry->requested && registry->requested->image->is_module;
}

static void report_other_build(const struct sp_target_registry *registry)
{
	char *message =
		sp_image__check_identity(registry->requested->image, &registry->same_name_identity);

	sp_print_error("%s", message);
	free(message);
}

struct sp_target *sp_target_registry__select_default(const struct sp_target_registry *registry)
{
	struct sp_target *target = registry->requested ?: find_most_sampled(registry, true);
	const struct sp_target *other = find_most_sampled(registry, false);
	bool kernel = registry->exclude_user || (target && target == registry->vmlinux) ||
		      (registry->requested && target->image->is_module);
	const char *description = registry->requested ? target->image->path :
				  kernel	      ? SP_VMLINUX :
							"a program";

	if (target && target->error_message)
		sp_print_error("%s", target->error_message);
	else if (get_nr_samples(target) || (target && target->nr_branches))
		return target;
	else if (registry->same_name_target)
		report_other_build(registry);
	else if (kernel && !registry->kernel_is_mapped)
		sp_print_error(
			"the recording does not say where the kernel was loaded. Record as root, with 'perf sprofgen record --kernel' and kernel.kptr_restrict below 2");
	else if (registry->kernel_is_mapped && is_requested_module_unmapped(registry))
		sp_print_error(
			"the recording does not have %s among the kernel's modules. Load it before recording, and leave it loaded",
			description);
	else if (other)
		sp_print_error(
			"no samples are in %s%s%s; most are in %s%s%s. Name a sampled binary with --binary, use --all or --kernel, or record again",
			description, target && target->build_id.size ? ", build-id " : "",
			target ? target->build_id.text : "", other->name,
			other->build_id.size ? ", build-id " : "", other->build_id.text);
	else
		sp_print_error(
			"no samples are in %s, or in any other mapped file. Record again, with the workload running",
			description);
	return NULL;
}
