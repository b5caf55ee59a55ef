/* SPDX-License-Identifier: GPL-2.0 */
/* Applies the records that describe tasks and mappings to perf's machine and to the timeline. */
#ifndef __SPROFGEN_SESSION_SIDEBAND_H
#define __SPROFGEN_SESSION_SIDEBAND_H

#include "util/sprofgen/session/identity-check.h"
#include "util/sprofgen/session/target-registry.h"
#include "util/sprofgen/session/timeline.h"

struct machine;
struct perf_sample;
union perf_event;

/**
 * struct sp_sideband - The consumers of sideband records.
 * @registry: Resolves each mapped file to a target.
 * @timeline: Receives the mappings.
 * @identity_check: Receives the mappings that do not identify their build. Owned by this struct.
 * @updates_threads: Whether perf's machine needs the threads and their mappings, which is slow.
 * @other_kernel: The recorded kernel, if it is not the build that --vmlinux names.
 */
struct sp_sideband {
	struct sp_target_registry *registry;
	struct sp_timeline *timeline;
	struct sp_identity_check identity_check;
	bool updates_threads;
	const struct sp_target *other_kernel;
};

/* Processes an MMAP, MMAP2, COMM, FORK, EXIT or KSYMBOL record. Call in time order. */
int sp_sideband__process(struct sp_sideband *sideband, union perf_event *event,
			 struct perf_sample *sample, struct machine *machine);

/*
 * In a pipe, the build ID of a file can follow its mapping. Prints a message and returns -ESTALE if
 * a file that was selected by its path or by --vmlinux is another build.
 */
int sp_sideband__check_late_build_ids(struct sp_sideband *sideband, struct machine *machine);

#endif /* __SPROFGEN_SESSION_SIDEBAND_H */
