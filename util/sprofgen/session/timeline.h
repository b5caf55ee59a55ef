/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The address space of each process as a function of time. perf's maps hold only the current state,
 * which requires sorting every sample. With a timeline, only sideband records are sorted.
 *
 * Changes must be made in time order. An address space is valid until the timeline is deleted.
 */
#ifndef __SPROFGEN_SESSION_TIMELINE_H
#define __SPROFGEN_SESSION_TIMELINE_H

#include "util/sprofgen/unwind/address-space.h"

/* The timestamp of a lookup after all changes so far. */
#define SP_TIME_NOW (~0ULL)

/**
 * struct sp_mmap - An executable mapping.
 * @start: The virtual address.
 * @size: The size in bytes.
 * @offset: The file offset at @start.
 * @target: The mapped file, or NULL for anonymous memory or code that the kernel generated.
 */
struct sp_mmap {
	u64 start, size, offset;
	struct sp_target *target;
};

struct sp_timeline;

struct sp_timeline *sp_timeline__new(void);
void sp_timeline__delete(struct sp_timeline *timeline);

void sp_timeline__mmap(struct sp_timeline *timeline, u32 pid, u64 time, const struct sp_mmap *mmap);
void sp_timeline__exec(struct sp_timeline *timeline, u32 pid, u64 time);
void sp_timeline__fork(struct sp_timeline *timeline, u32 pid, u64 time, u32 parent);
/* Only frees memory. The mappings remain, because other threads can outlive the main thread. */
void sp_timeline__exit_process(struct sp_timeline *timeline, u32 pid);
void sp_timeline__kernel_mmap(struct sp_timeline *timeline, u64 time, const struct sp_mmap *mmap);

const struct sp_address_space *sp_timeline__find_space(struct sp_timeline *timeline, u32 pid,
						       u64 time);
const struct sp_address_space *sp_timeline__find_kernel_space(struct sp_timeline *timeline,
							      u64 time);

#endif /* __SPROFGEN_SESSION_TIMELINE_H */
