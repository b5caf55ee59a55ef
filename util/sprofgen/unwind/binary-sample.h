/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The projection of a sample onto one binary: addresses in the binary become pcs, and all others
 * become SP_PC_OUTSIDE. The result does not depend on the process or on the load address. Each
 * binary is projected separately, so its counts do not depend on which others are profiled.
 */
#ifndef __SPROFGEN_UNWIND_BINARY_SAMPLE_H
#define __SPROFGEN_UNWIND_BINARY_SAMPLE_H

#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/unwind/address-space.h"
#include "util/sprofgen/unwind/sample.h"

/* A kernel address in the branch stack of a user binary. Only struct sp_binary_sample has it. */
#define SP_PC_KERNEL 2U

/* These extend enum sp_sample_flags. The pages are anonymous, so they may hold other code. */
#define SP_SAMPLE_ANON_REMAPPED (1U << 15)
/* The sample IP is in the kernel, but in no mapping of the recording. */
#define SP_SAMPLE_UNMAPPED_KERNEL (1U << 14)

/**
 * struct sp_binary_sample - a sample in the pcs of one binary; equal samples have equal bytes
 * @target: the binary; not owned
 * @mispredicted: one bit for each of the first 64 branches
 * @nr_branches: the number of branches in @pcs
 * @nr_callchain: the number of callchain entries in @pcs
 * @flags: enum sp_sample_flags, and the two flags above
 * @ip: the IP of a sample without branches
 * @padding: always 0
 * @pcs: the source and the target of each branch, newest first, then the callchain
 */
struct sp_binary_sample {
	struct sp_target *target;
	u64 mispredicted;
	u16 nr_branches, nr_callchain;
	u32 flags;
	u32 ip;
	u32 padding;
	u32 pcs[];
};

static inline const u32 *sp_binary_sample__callchain(const struct sp_binary_sample *sample)
{
	return sample->pcs + 2 * sample->nr_branches;
}

/* Return the size in bytes, which is a multiple of 8. */
static inline size_t sp_binary_sample__size(const struct sp_binary_sample *sample)
{
	return sizeof(*sample) +
	       (sample->nr_branches + (sample->nr_callchain + 1) / 2) * sizeof(u64);
}

/**
 * sp_binary_sample__append() - project a sample onto one binary
 * @buffer: receives the struct sp_binary_sample
 * @sample: the sample to project
 * @mapping: any mapping of the binary
 * @skip_kernel: mark kernel branches, and omit the kernel part of the callchain, for a user binary.
 *	If false, the kernel is outside like any other binary
 * @flags: added to the flags of @sample
 */
void sp_binary_sample__append(struct sp_buffer *buffer, const struct sp_sample *sample,
			      const struct sp_mapping *mapping, bool skip_kernel, u32 flags);

#endif /* __SPROFGEN_UNWIND_BINARY_SAMPLE_H */
