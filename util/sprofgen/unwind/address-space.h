/* SPDX-License-Identifier: GPL-2.0 */
/* The executable mappings of a process, or of the kernel, at one point in time. */
#ifndef __SPROFGEN_UNWIND_ADDRESS_SPACE_H
#define __SPROFGEN_UNWIND_ADDRESS_SPACE_H

#include "util/sprofgen/counts/target.h"

/**
 * struct sp_mapping - one executable mapping
 * @start: its first address
 * @size: in bytes
 * @target: the mapped binary; not owned
 * @pc: the pc at @start; SP_PC_NONE if @target has no image
 * @next: the distance in elements to the next mapping of @target. Those mappings form a ring
 * @anon_remapped: anonymous memory replaced the mapping, and may or may not be a copy of it
 */
struct sp_mapping {
	u64 start, size;
	struct sp_target *target;
	u32 pc;
	s32 next : 31;
	u32 anon_remapped : 1;
};

/**
 * enum sp_address_space_flags - properties of the images in an address space
 * @SP_SPACE_IMAGES: some mapping has an image
 * @SP_SPACE_THUNKS: some image has thunks
 * @SP_SPACE_SIGNED: some image may sign its return addresses
 */
enum sp_address_space_flags {
	SP_SPACE_IMAGES = 1 << 0,
	SP_SPACE_THUNKS = 1 << 1,
	SP_SPACE_SIGNED = 1 << 2,
};

/**
 * struct sp_address_space - an immutable set of mappings
 * @v: the mappings, sorted and disjoint
 * @nr: length of @v
 * @only_mapping: if exactly one target has an image, one of its mappings; otherwise NULL
 * @flags: enum sp_address_space_flags
 */
struct sp_address_space {
	const struct sp_mapping *v;
	size_t nr;
	const struct sp_mapping *only_mapping;
	u32 flags;
};

static inline bool sp_mapping__contains(const struct sp_mapping *mapping, u64 address)
{
	return address - mapping->start < mapping->size;
}

static inline const struct sp_mapping *sp_address_space__find(const struct sp_address_space *space,
							      u64 address)
{
	size_t nr = sp_vec__lower_bound(space, start, address + 1);

	return nr && sp_mapping__contains(&space->v[nr - 1], address) ? &space->v[nr - 1] : NULL;
}

#endif /* __SPROFGEN_UNWIND_ADDRESS_SPACE_H */
