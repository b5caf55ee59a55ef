// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/unwind/decoded-sample.h"

#include "util/sprofgen/counts/range-flags.h"

/*
 * A kernel can patch several instructions over one instruction of the file. Map a @pc among them to
 * that instruction or, if @is_target, to the next one: a branch to @pc is a return from the patch.
 */
static u32 find_nearest_insn(struct sp_insn_cache *cache, u32 pc, bool is_target)
{
	for (u32 distance = 1; distance < SP_INSN_MAX_SIZE && cache->image->patches.self_modifying;
	     distance++) {
		u32 start = pc - distance, size = sp_insn_cache__get_size(cache, start);

		if (size > distance && !is_target)
			return start;
		if (size > distance && start + size < cache->image->pc_limit &&
		    sp_insn_cache__get_size(cache, start + size))
			return start + size;
	}
	return SP_PC_OUTSIDE;
}

/* Return the instruction at @pc, or SP_PC_OUTSIDE. Count a pc inside one in @nr_mid_insn. */
static __always_inline u32 resolve_pc(struct sp_insn_cache *cache, u32 pc, bool is_target,
				      u32 *nr_mid_insn)
{
	u8 flags = sp_insn_cache__get_flags(cache, pc);

	if (unlikely(flags == SP_INSN_FLAG_MID_INSN)) {
		++*nr_mid_insn;
		return find_nearest_insn(cache, pc, is_target);
	}
	return flags & SP_INSN_FLAG_SIZE ? pc : SP_PC_OUTSIDE;
}

u32 sp_decoded_sample__read_ip(struct sp_decoded_sample *decoded)
{
	u32 nr_mid_insn = 0;
	u32 pc = resolve_pc(decoded->insn_cache, decoded->sample->ip, false, &nr_mid_insn);

	if (!(decoded->sample->flags & SP_SAMPLE_ANON_REMAPPED))
		decoded->target->nr_mid_insn_addrs += 2 * nr_mid_insn * decoded->samples;
	if (nr_mid_insn || pc != SP_PC_OUTSIDE)
		decoded->target->nr_branches += decoded->samples;
	return pc;
}

static __always_inline u32 findnew_range(struct sp_decoded_sample *decoded, u32 start, u32 from,
					 u32 to)
{
	struct sp_counts *counts = &decoded->target->counts;
	size_t nr_known = counts->ranges.nr;
	u32 id = sp_counts__findnew_range(counts, start, from, to);

	if (unlikely(id == nr_known))
		counts->ranges.v[id].flags =
			sp_branch_range__compute_flags(decoded->insn_cache, start, from, to);
	return id;
}

/* Anonymous memory is assumed to hold the binary's code only if every range matches that code. */
static bool matches_code(const struct sp_decoded_sample *decoded)
{
	u32 flags = 0;

	for (u32 i = 0; i < decoded->nr_ranges; i++) {
		const struct sp_branch_range *range =
			&decoded->target->counts.ranges.v[decoded->ranges[i]];

		flags |= range->flags;
		if (range->from != SP_PC_OUTSIDE &&
		    sp_insn_cache__get_kind(decoded->insn_cache, range->from) == SP_INSN_PLAIN)
			return false;
	}
	return (flags & (SP_RANGE_VALID | SP_RANGE_INVALID | SP_BRANCH_MISMATCH)) == SP_RANGE_VALID;
}

/*
 * Skylake-family CPUs record the newest branch twice in 12% to 23% of the samples. Two equal
 * entries are real only if the branch is a loop: its target and its source are in one range.
 */
static bool has_duplicate_newest_branch(const struct sp_decoded_sample *decoded)
{
	const u32 *pcs = decoded->sample->pcs;
	u32 nr_mid_insn = 0, from, to;

	if (decoded->sample->nr_branches < 2 || pcs[0] != pcs[2] || pcs[1] != pcs[3] ||
	    pcs[0] == SP_PC_KERNEL || pcs[1] == SP_PC_KERNEL)
		return false;
	from = resolve_pc(decoded->insn_cache, pcs[0], false, &nr_mid_insn);
	to = resolve_pc(decoded->insn_cache, pcs[1], true, &nr_mid_insn);
	return sp_branch_range__compute_flags(decoded->insn_cache, to, from, to) & SP_RANGE_INVALID;
}

/*
 * Copy the branches from index @first on whose source or target is in the binary to
 * @decoded->branch_pcs, and return their number. A system call or an interrupt resumes at the
 * interrupted instruction, so omitting its entries joins their neighbors into the executed range.
 */
static u32 filter_branches(struct sp_decoded_sample *decoded, u32 first, u32 *nr_mid_insn)
{
	const struct sp_binary_sample *sample = decoded->sample;
	u64 mispredicted = 0, remaining_bits = sample->mispredicted >> first;
	const u32 *pcs = sample->pcs + 2 * first;
	u32 nr = 0;

	for (u32 i = first; i < sample->nr_branches; i++, pcs += 2, remaining_bits >>= 1) {
		u32 from = resolve_pc(decoded->insn_cache, pcs[0], false, nr_mid_insn);
		u32 to = resolve_pc(decoded->insn_cache, pcs[1], true, nr_mid_insn);
		u32 in_binary = (from | to) != SP_PC_OUTSIDE;

		if (unlikely(pcs[0] == SP_PC_KERNEL || pcs[1] == SP_PC_KERNEL)) {
			decoded->repairs[SP_REPAIR_OTHER_PRIVILEGE] += in_binary * decoded->samples;
			continue;
		}
		decoded->branch_pcs[2 * nr] = from;
		decoded->branch_pcs[2 * nr + 1] = to;
		mispredicted |= (remaining_bits & in_binary) << (nr % 64);
		nr += in_binary;
	}
	decoded->mispredicted = mispredicted;
	return nr;
}

/* Prefetch all slots and then all ranges, so that a sample waits for memory only twice. */
static __always_inline void prefetch_ranges(const struct sp_counts *counts, const u32 *pcs, u32 nr)
{
	const struct sp_index *index = &counts->range_index;

	for (const u32 *branch = pcs; branch < pcs + 2 * nr; branch += 2)
		sp_index__prefetch(index, sp_hash3(branch[3], branch[0], branch[1]));
	for (const u32 *branch = pcs; branch < pcs + 2 * nr; branch += 2) {
		u32 id = sp_index__peek(index, sp_hash3(branch[3], branch[0], branch[1]));

		__builtin_prefetch(&counts->ranges.v[id]);
	}
}

bool sp_decoded_sample__read_branches(struct sp_decoded_sample *decoded, bool drop_duplicate)
{
	struct sp_target *target = decoded->target;
	u32 nr_mid_insn = 0, first = 0, nr, *pcs = decoded->branch_pcs;

	for (u32 i = 0;
	     target->counts.ranges.nr > SP_CACHED_ENTRIES && i < 2U * decoded->sample->nr_branches;
	     i++)
		__builtin_prefetch(&decoded->insn_cache->insn_flags[decoded->sample->pcs[i]]);
	if (drop_duplicate && has_duplicate_newest_branch(decoded))
		first = 1;
	nr = filter_branches(decoded, first, &nr_mid_insn);
	/* A range starts at the target of the next older branch. */
	pcs[2 * nr + 1] = SP_PC_NONE;
	if (target->counts.ranges.nr > SP_CACHED_ENTRIES)
		prefetch_ranges(&target->counts, pcs, nr);
	for (u32 i = 0; i < nr; i++)
		decoded->ranges[i] =
			findnew_range(decoded, pcs[2 * i + 3], pcs[2 * i], pcs[2 * i + 1]);
	decoded->nr_ranges = nr;

	if (nr && (decoded->sample->flags & SP_SAMPLE_ANON_REMAPPED)) {
		bool matches = !nr_mid_insn && matches_code(decoded);

		/* A short loop of other code can match by chance, but most samples cannot. */
		target->anon_match_score += matches ? 1 : -1;
		if (!matches || target->anon_match_score < 0)
			return false;
	}
	if (first || (decoded->sample->flags & SP_SAMPLE_DUPLICATE_DROPPED))
		decoded->repairs[SP_REPAIR_DUPLICATE_BRANCH] += decoded->samples;
	target->nr_mid_insn_addrs += nr_mid_insn * decoded->samples;
	target->nr_branches += (nr + nr_mid_insn / 2) * decoded->samples;
	return nr;
}

void sp_decoded_sample__read_callchain(struct sp_decoded_sample *decoded)
{
	const u32 *callchain = sp_binary_sample__callchain(decoded->sample);
	u32 depth = decoded->sample->nr_callchain;
	u32 nr_mid_insn = 0, nr = 0, callee;

	callee = depth ? resolve_pc(decoded->insn_cache, callchain[0], false, &nr_mid_insn) :
			 SP_PC_NONE;
	decoded->leaf = callee;
	for (u32 i = 1; i < depth; i++) {
		u32 pc = resolve_pc(decoded->insn_cache, callchain[i], true, &nr_mid_insn);

		if (pc != SP_PC_OUTSIDE)
			pc = sp_insn_cache__find_call_before(decoded->insn_cache, pc);
		/* No call returns here: the walk crossed code without frame pointers. */
		if (unlikely(pc == SP_PC_NONE)) {
			decoded->repairs[SP_REPAIR_TRUNCATED_CALLCHAIN] += decoded->samples;
			break;
		}
		decoded->callers[nr] = pc;
		nr += (pc | callee) != SP_PC_OUTSIDE;
		callee = pc;
	}
	decoded->nr_callers = nr;
}
