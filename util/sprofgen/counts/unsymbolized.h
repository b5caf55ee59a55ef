/* SPDX-License-Identifier: GPL-2.0 */
/*
 * llvm-profgen's unsymbolized profile: ranges and branches by address, as text.
 * With contexts, they are grouped under "[0x733 @ 0x6f8]", which lists the calls,
 * or, for a binary without probes, "[main:4 @ mid]", which lists the source frames.
 */
#ifndef __SPROFGEN_COUNTS_UNSYMBOLIZED_H
#define __SPROFGEN_COUNTS_UNSYMBOLIZED_H

#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/binary/image.h"

/* llvm-profgen's address for everything outside the binary. */
#define SP_UNSYMBOLIZED_EXTERNAL 1

/**
 * struct sp_unsymbolized_record - the count of one range or branch
 * @context: ID in &sp_unsymbolized.contexts
 * @is_branch: 1 for a branch, 0 for a range
 * @ends: sp_pack_u32_pair() of the start and the end, or of the source and the target
 * @count: in samples
 */
struct sp_unsymbolized_record {
	u32 context;
	u32 is_branch;
	u64 ends;
	u64 count;
};

/**
 * struct sp_unsymbolized - an unsymbolized profile that is ready to be written
 * @image: the binary that the pcs refer to; not owned
 * @base_address: subtracted from each address
 * @has_contexts: the records are grouped by context
 * @contexts: the text between the brackets of each context
 * @records: in any order; equal ones are not summed yet
 */
struct sp_unsymbolized {
	const struct sp_image *image;
	u64 base_address;
	bool has_contexts;
	struct sp_string_pool contexts;
	DECLARE_VEC(struct sp_unsymbolized_record) records;
};

/* Return the number that represents @pc in the file. */
static inline unsigned long long
sp_unsymbolized__pc_to_number(const struct sp_unsymbolized *profile, u32 pc)
{
	return (pc == SP_PC_OUTSIDE ? SP_UNSYMBOLIZED_EXTERNAL : profile->image->base + pc) -
	       profile->base_address;
}

#endif /* __SPROFGEN_COUNTS_UNSYMBOLIZED_H */
