/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of a sample from perf's reader, which any thread can read. PerfSample in llvm-profgen. */
#ifndef __SPROFGEN_UNWIND_SAMPLE_H
#define __SPROFGEN_UNWIND_SAMPLE_H

#include "util/sprofgen/unwind/address-space.h"

struct sp_branch {
	u64 from, to;
};

/**
 * enum sp_sample_flags - the kind and origin of a sample
 * @SP_SAMPLE_CALLCHAIN: its event records callchains
 * @SP_SAMPLE_UNWOUND: its callchain comes from unwind tables, so no caller is missing
 * @SP_SAMPLE_IP_ONLY: its event records no branches
 * @SP_SAMPLE_BRANCH_MISS: it belongs to a branch-miss event that accompanies the main event
 * @SP_SAMPLE_TRACED: it was synthesized from a hardware trace
 * @SP_SAMPLE_IN_THUNK: its newest branch entered a thunk, and has not reached its target yet
 * @SP_SAMPLE_DUPLICATE_DROPPED: its newest branch left or entered a thunk, and was recorded twice
 */
enum sp_sample_flags {
	SP_SAMPLE_CALLCHAIN = 1 << 0,
	SP_SAMPLE_UNWOUND = 1 << 1,
	SP_SAMPLE_IP_ONLY = 1 << 2,
	SP_SAMPLE_BRANCH_MISS = 1 << 3,
	SP_SAMPLE_TRACED = 1 << 4,
	SP_SAMPLE_IN_THUNK = 1 << 5,
	SP_SAMPLE_DUPLICATE_DROPPED = 1 << 6,
};

/**
 * struct sp_sample - a sample with run-time addresses; the callchain follows @branches
 * @lookup_time: the time at which to look up @space, until that is resolved
 * @space: the mappings of its process at that time; not owned
 * @kernel: the mappings of the kernel at that time; not owned
 * @time: its timestamp in nanoseconds, or 0 if it has none
 * @ip: the sample IP
 * @period: its weight
 * @mispredicted: one bit for each of the first 64 branches
 * @pid: its process
 * @nr_branches: length of @branches
 * @nr_callchain: length of sp_sample__callchain()
 * @flags: enum sp_sample_flags
 * @branches: the branch stack, newest first
 */
struct sp_sample {
	union {
		u64 lookup_time;
		const struct sp_address_space *space;
	};
	const struct sp_address_space *kernel;
	u64 time, ip, period;
	u64 mispredicted;
	u32 pid;
	u16 nr_branches, nr_callchain;
	u32 flags;
	struct sp_branch branches[];
};

/* The IP at which the callchain was captured, then the return addresses, innermost first. */
static inline u64 *sp_sample__callchain(const struct sp_sample *sample)
{
	return (u64 *)(sample->branches + sample->nr_branches);
}

static inline struct sp_sample *sp_sample__next(const struct sp_sample *sample)
{
	return (struct sp_sample *)(sp_sample__callchain(sample) + sample->nr_callchain);
}

static inline bool sp_is_kernel_address(u64 address)
{
	return address >> 63;
}

static inline const struct sp_mapping *sp_sample__find_mapping(const struct sp_sample *sample,
							       u64 address)
{
	return sp_address_space__find(
		sp_is_kernel_address(address) ? sample->kernel : sample->space, address);
}

static inline u32 sp_sample__get_space_flags(const struct sp_sample *sample)
{
	return sample->space->flags | sample->kernel->flags;
}

#endif /* __SPROFGEN_UNWIND_SAMPLE_H */
