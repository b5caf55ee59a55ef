// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/unwind/binary-sample.h"

/*
 * Store in @pcs the pc of each of the @nr @addresses that is in @mapping. Whether an address is in
 * the binary is unpredictable, so the loop has no branches. It compares 32-bit halves, which the
 * compiler can vectorize for every CPU.
 */
static __always_inline void project_mapping(u32 *pcs, const u64 *addresses, u32 nr,
					    const struct sp_mapping *mapping, bool mark_kernel,
					    bool is_first_mapping)
{
	const u32 size = mapping->size, pc = mapping->pc;
	const u64 start = mapping->start;

	for (u32 i = 0; i < nr; i++) {
		u64 offset = addresses[i] - start;
		u32 low = offset, high = offset >> 32;
		u32 inside = -(u32)((high == 0) & (low < size));
		u32 outside = SP_PC_OUTSIDE + (mark_kernel && sp_is_kernel_address(addresses[i]));
		u32 fallback = is_first_mapping ? outside : pcs[i];

		pcs[i] = fallback ^ ((fallback ^ (low + pc)) & inside);
	}
}

static void project_addresses(struct sp_binary_sample *result, u32 *pcs, const u64 *addresses,
			      u32 nr, const struct sp_mapping *mapping, bool mark_kernel)
{
	const struct sp_mapping *current = mapping;

	if (mark_kernel)
		project_mapping(pcs, addresses, nr, mapping, true, true);
	else
		project_mapping(pcs, addresses, nr, mapping, false, true);
	for (;;) {
		if (current->anon_remapped)
			result->flags |= SP_SAMPLE_ANON_REMAPPED;
		current += current->next;
		if (current == mapping)
			break;
		project_mapping(pcs, addresses, nr, current, false, false);
	}
}

void sp_binary_sample__append(struct sp_buffer *buffer, const struct sp_sample *sample,
			      const struct sp_mapping *mapping, bool skip_kernel, u32 flags)
{
	bool mark_kernel = skip_kernel && !sp_is_kernel_address(mapping->start);
	const u64 *callchain = sp_sample__callchain(sample);
	u32 nr_callchain = sample->nr_callchain, *pcs;
	struct sp_binary_sample *result;

	/* The user part of a callchain starts with the IP at which the kernel was entered. */
	for (; mark_kernel && nr_callchain && sp_is_kernel_address(*callchain); nr_callchain--)
		callchain++;
	sp_vec__reserve(buffer, buffer->nr + sizeof(*result) +
					(2 * sample->nr_branches + nr_callchain + 1) * sizeof(u32));
	result = (void *)buffer->v + buffer->nr;
	pcs = result->pcs + 2 * sample->nr_branches;
	*result = (struct sp_binary_sample){
		.target = mapping->target,
		.mispredicted = sample->mispredicted,
		.nr_branches = sample->nr_branches,
		.nr_callchain = nr_callchain,
		.flags = sample->flags | flags,
	};
	if (sample->nr_branches)
		project_addresses(result, result->pcs, (const u64 *)sample->branches,
				  2 * sample->nr_branches, mapping, mark_kernel);
	else
		project_addresses(result, &result->ip, &sample->ip, 1, mapping, false);
	if (nr_callchain)
		project_addresses(result, pcs, callchain, nr_callchain, mapping, false);
	/* Clear the padding after a callchain of odd length. */
	pcs[nr_callchain] = SP_PC_NONE;
	buffer->nr += sp_binary_sample__size(result);
}
