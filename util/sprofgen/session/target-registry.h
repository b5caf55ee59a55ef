/* SPDX-License-Identifier: GPL-2.0 */
/* Resolves each file that the inputs name to a target, and opens the binaries that are selected. */
#ifndef __SPROFGEN_SESSION_TARGET_REGISTRY_H
#define __SPROFGEN_SESSION_TARGET_REGISTRY_H

#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/counts/count-policy.h"
#include "util/sprofgen/counts/target.h"
#include "util/sprofgen/session/file-identity.h"

struct sp_binary_set;
struct sp_reader_config;

enum sp_target_selection {
	SP_SELECT_EXECUTABLES, /* and the project's libraries; one is selected after reading */
	SP_SELECT_REQUESTED,
	SP_SELECT_ALL,
};

/**
 * struct sp_target_registry - The targets of a run.
 * @selection: Which binaries are opened and counted.
 * @exclude_user: Whether --kernel was given.
 * @policy: How samples are counted.
 * @targets: All targets, owned by the registry.
 * @requested: The target of --binary or --vmlinux, or NULL.
 * @binary_set: With SP_SELECT_ALL, the only binaries to open, or NULL. Not owned.
 * @same_name_target: Another build that has the file name of @requested, or NULL.
 * @same_name_identity: The identity of @same_name_target in the input.
 * @requested_identity: The identity of @requested, once it has been computed.
 * @vmlinux: The kernel, if the user named it.
 * @kernel: The kernel image that was opened last, or NULL.
 * @release: The kernel release of the current recording, or NULL.
 * @kernel_only: Whether the current recording excludes user space.
 * @kernel_is_mapped: Whether a recording had the kernel's load address.
 * @keys: The keys under which targets are found: by mapped file, by build and by opened path.
 * @by_key: The target for each id in @keys.
 */
struct sp_target_registry {
	enum sp_target_selection selection;
	bool exclude_user;
	const struct sp_count_policy *policy;
	struct sp_targets targets;
	struct sp_target *requested;
	const struct sp_binary_set *binary_set;
	struct sp_target *same_name_target;
	struct sp_file_identity same_name_identity, requested_identity;
	struct sp_target *vmlinux;
	const struct sp_image *kernel;

	char *release;
	bool kernel_only, kernel_is_mapped;

	struct sp_string_pool keys;
	DECLARE_VEC(struct sp_target *) by_key;
};

/* @path is the value of --binary, or NULL. Prints a message if it returns a negative errno. */
int sp_target_registry__init(struct sp_target_registry *registry,
			     const struct sp_reader_config *config, const char *path, bool all);
void sp_target_registry__exit(struct sp_target_registry *registry);

/* Sets the kernel release to search for from now on. @release is copied, and NULL if unknown. */
void sp_target_registry__set_release(struct sp_target_registry *registry, const char *release);

/* Returns the target for the file mapped from @name, or for SP_VMLINUX. @build_id may be empty. */
struct sp_target *sp_target_registry__findnew(struct sp_target_registry *registry, const char *name,
					      const struct sp_build_id *build_id);

/* The same for a file whose @identity can also be a code hash. */
struct sp_target *sp_target_registry__findnew_build(struct sp_target_registry *registry,
						    const char *name,
						    const struct sp_file_identity *identity);

/* Returns the target to profile without --all, or NULL after printing a message. */
struct sp_target *sp_target_registry__select_default(const struct sp_target_registry *registry);

#endif /* __SPROFGEN_SESSION_TARGET_REGISTRY_H */
