// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/unwind/normalize.h"

/* Return an address that is in no mapping, and is a kernel address only if @address is one. */
static u64 get_unmapped_address(u64 address)
{
	return sp_is_kernel_address(address) ? UINT64_MAX - 1 : 0;
}

static bool is_in_thunk(const struct sp_sample *sample, u64 address)
{
	const struct sp_mapping *mapping = sp_sample__find_mapping(sample, address);
	enum sp_thunk_kind kind;

	if (!mapping || !mapping->pc)
		return false;
	kind = sp_patches__get_thunk_kind(&mapping->target->image->patches,
					  address - mapping->start + mapping->pc);
	return kind == SP_THUNK_RETURN || kind == SP_THUNK_FORWARD;
}

/* The kernel also generates thunks when it loads code. Each is a single jump in no mapping. */
static bool is_generated_thunk(const struct sp_sample *sample, u64 entry_address, u64 exit_address)
{
	return entry_address == exit_address && sp_is_kernel_address(exit_address) &&
	       !sp_sample__find_mapping(sample, exit_address);
}

/* Thunks have no loops, so two equal entries are a duplicate, which must not be joined. */
static bool has_duplicate_thunk_branch(const struct sp_sample *sample)
{
	const struct sp_branch *newest = sample->branches;

	return sample->nr_branches > 1 && !memcmp(newest, newest + 1, sizeof(*newest)) &&
	       (is_in_thunk(sample, newest->from) || is_in_thunk(sample, newest->to));
}

static void join_thunk_branches(struct sp_sample *copy, const struct sp_sample *sample)
{
	struct sp_branch *newer = NULL;
	bool newer_starts_in_thunk = false;
	u32 first = 0;

	if (has_duplicate_thunk_branch(sample)) {
		copy->flags |= SP_SAMPLE_DUPLICATE_DROPPED;
		first = 1;
	}
	copy->mispredicted = 0;
	for (u32 i = first; i < sample->nr_branches; i++) {
		struct sp_branch branch = sample->branches[i];
		bool enters_thunk = is_in_thunk(sample, branch.to);

		if (newer && ((newer_starts_in_thunk && enters_thunk) ||
			      is_generated_thunk(sample, branch.to, newer->from))) {
			newer->from = branch.from;
		} else {
			if (newer_starts_in_thunk)
				newer->from = get_unmapped_address(newer->from);
			newer = newer ? newer + 1 : copy->branches;
			*newer = (struct sp_branch){
				.from = branch.from,
				.to = enters_thunk ? get_unmapped_address(branch.to) : branch.to,
			};
			if (i == first && enters_thunk)
				copy->flags |= SP_SAMPLE_IN_THUNK;
		}
		newer_starts_in_thunk = is_in_thunk(sample, branch.from);
		if (i < 64)
			copy->mispredicted |= (sample->mispredicted >> i & 1)
					      << (newer - copy->branches);
	}
	if (newer_starts_in_thunk)
		newer->from = get_unmapped_address(newer->from);
	copy->nr_branches = newer ? newer - copy->branches + 1 : 0;
}

/*
 * A pointer authentication code occupies the bits above the address, except bit 55, which selects
 * the kernel or user half. A recording does not state the address width, so try each width in use.
 */
static u64 strip_pac(const struct sp_sample *sample, u64 address)
{
	static const u8 address_widths[] = { 52, 48, 47, 42, 39 };

	for (size_t i = 0; i < ARRAY_SIZE(address_widths); i++) {
		u64 high_bits = UINT64_MAX << address_widths[i];
		u64 stripped = address >> 55 & 1 ? address | high_bits : address & ~high_bits;
		const struct sp_mapping *mapping = sp_sample__find_mapping(sample, stripped);

		if (mapping)
			return stripped;
	}
	return address;
}

void sp_sample__normalize(struct sp_sample *copy, const struct sp_sample *sample)
{
	u32 space_flags = sp_sample__get_space_flags(sample);
	const u64 *callchain = sp_sample__callchain(sample);

	*copy = *sample;
	if (space_flags & SP_SPACE_THUNKS)
		join_thunk_branches(copy, sample);
	else
		memcpy(copy->branches, sample->branches,
		       sample->nr_branches * sizeof(*sample->branches));

	copy->nr_callchain = 0;
	for (u32 i = 0; i < sample->nr_callchain; i++) {
		u64 address = space_flags & SP_SPACE_SIGNED ? strip_pac(sample, callchain[i]) :
							      callchain[i];

		/* Omit the return address that a retpoline pushes by calling into itself. */
		if (!i || !(space_flags & SP_SPACE_THUNKS) || !is_in_thunk(sample, address))
			sp_sample__callchain(copy)[copy->nr_callchain++] = address;
	}
}
