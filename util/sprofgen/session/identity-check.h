/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks binaries whose mappings have neither a build ID nor an identity record.
 *
 * Such a binary is found by its path, or by the build ID that perf record read from that path when
 * it ended. The inode and the modification time show whether that is still the file that ran. If
 * they do not, it may yet be an identical copy, so the samples decide: their addresses must be
 * instruction boundaries, their branches must match, and their return addresses must follow calls.
 */
#ifndef __SPROFGEN_SESSION_IDENTITY_CHECK_H
#define __SPROFGEN_SESSION_IDENTITY_CHECK_H

#include "util/sprofgen/session/file-identity.h"
#include "util/sprofgen/session/timeline.h"

struct perf_sample;

#define SP_CHECKED_FRAMES 8

/**
 * struct sp_unconfirmed_mapping - A file that was mapped without proof of its identity.
 * @target: The binary that it was resolved to.
 * @inode: The inode in the mapping record.
 * @time: The timestamp of the mapping record.
 * @is_deleted: Whether the file had been deleted or replaced by @time.
 * @has_header_build_id: Whether the recording lists a build ID for the file's path.
 */
struct sp_unconfirmed_mapping {
	struct sp_target *target;
	struct sp_inode inode;
	u64 time;
	bool is_deleted, has_header_build_id;
};

/**
 * struct sp_identity_check - The evidence from one recording. All zeroes is the initial state.
 * @identities: The identity records.
 * @keys: Identifies each entry of @mappings, to omit duplicates.
 * @mappings: The mappings to check.
 * @callchains: The innermost user-space frames of an evenly spaced, bounded subset of the samples.
 * @nr_samples: The number of samples offered to @callchains.
 * @stride_mask: A sample is kept if its index has none of these bits set.
 */
struct sp_identity_check {
	struct sp_identity_table identities;
	struct sp_string_pool keys;
	DECLARE_VEC(struct sp_unconfirmed_mapping) mappings;
	DECLARE_VEC(struct sp_checked_callchain {
		u64 time;
		u32 pid, nr_frames;
		u64 frames[SP_CHECKED_FRAMES];
	}) callchains;
	u64 nr_samples, stride_mask;
};

void sp_identity_check__add_mapping(struct sp_identity_check *check,
				    const struct sp_unconfirmed_mapping *mapping);
void sp_identity_check__keep_callchain(struct sp_identity_check *check,
				       const struct perf_sample *sample);

/* Call for each sample that has a frame-pointer callchain and no branch stack. */
static inline void sp_identity_check__add_sample(struct sp_identity_check *check,
						 const struct perf_sample *sample)
{
	if (unlikely(!(check->nr_samples++ & check->stride_mask)))
		sp_identity_check__keep_callchain(check, sample);
}

/**
 * sp_identity_check__run() - Set the error message of each target that is another build.
 * @check: The evidence.
 * @timeline: The address spaces of the recording. All samples must have been unwound.
 * @start_time: When sampling started, in nanoseconds since 1970, or later if that is unknown.
 * @requested: The target that the user named, or NULL. It is accepted unless samples contradict it.
 */
void sp_identity_check__run(struct sp_identity_check *check, struct sp_timeline *timeline,
			    u64 start_time, const struct sp_target *requested);
void sp_identity_check__exit(struct sp_identity_check *check);

#endif /* __SPROFGEN_SESSION_IDENTITY_CHECK_H */
