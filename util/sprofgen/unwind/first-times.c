// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/unwind/first-times.h"

void sp_decoded_sample__add_pc_time(const struct sp_decoded_sample *decoded, u32 pc, u64 time)
{
	u32 start = sp_insn_cache__find_function_start(decoded->insn_cache, pc);

	if (start && time)
		sp_keep_earliest(sp_map__findnew(&decoded->target->counts.first_times, start),
				 time);
}

void sp_decoded_sample__add_range_times(const struct sp_decoded_sample *decoded, u64 time)
{
	struct sp_counts *counts = &decoded->target->counts;
	struct sp_range_times *known = &counts->range_times;

	/* Most samples are later than all previous ones and have no new range. */
	if (!time || (time >= known->latest && known->nr_set + 1 == counts->ranges.nr))
		return;
	known->latest = max(known->latest, time);
	sp_vec__get_or_grow(&known->by_range, counts->ranges.nr);
	for (u32 i = 0; i < decoded->nr_ranges; i++) {
		const struct sp_branch_range *range = &counts->ranges.v[decoded->ranges[i]];
		u64 *earliest = &known->by_range.v[decoded->ranges[i]];

		if (likely(*earliest && *earliest <= time))
			continue;
		if (!*earliest)
			known->nr_set++;
		*earliest = time;
		sp_decoded_sample__add_pc_time(decoded, range->from, time);
		if (range->flags & (SP_BRANCH_CALL | SP_BRANCH_RETURN))
			sp_decoded_sample__add_pc_time(decoded, range->to, time);
	}
}
