// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/counts/range-flags.h"

/*
 * Return the kind of the instruction at @from after the kernel patched it. The kernel turns some
 * jumps into returns, such as a static tail call of a null function.
 */
static enum sp_insn_kind get_patched_kind(struct sp_insn_cache *cache, enum sp_insn_kind kind,
					  u32 from, u32 to)
{
	bool is_unexpected_jump =
		kind == SP_INSN_JUMP_INDIRECT ||
		(kind == SP_INSN_JUMP && sp_insn_cache__get_target(cache, from) != to);

	if (kind == SP_INSN_TRAP)
		return SP_INSN_CALL_INDIRECT;
	if (is_unexpected_jump && sp_insn_cache__find_call_before(cache, to) &&
	    !sp_insn_cache__starts_function(cache, to) &&
	    !sp_insn_cache__in_one_function(cache, from, to))
		return SP_INSN_RETURN;
	return kind;
}

static u32 get_branch_flags(struct sp_insn_cache *cache, u32 from, u32 to)
{
	enum sp_insn_kind kind = sp_insn_cache__get_kind(cache, from);
	u32 flags = 0;

	if (from == SP_PC_OUTSIDE)
		return sp_insn_cache__find_call_before(cache, to) ? SP_BRANCH_RETURN :
								    SP_BRANCH_CALL;
	if (cache->image->patches.self_modifying)
		kind = get_patched_kind(cache, kind, from, to);
	if (sp_insn_kind__is_call(kind))
		flags = SP_BRANCH_CALL;
	else if (kind == SP_INSN_RETURN)
		flags = SP_BRANCH_RETURN;
	/* An interrupt can leave the binary from any instruction. */
	if (to != SP_PC_OUTSIDE &&
	    (kind == SP_INSN_PLAIN ||
	     (sp_insn_kind__is_direct(kind) && sp_insn_cache__get_target(cache, from) != to)))
		flags |= SP_BRANCH_MISMATCH;
	return flags;
}

static u32 get_range_flags(struct sp_insn_cache *cache, u32 start, u32 end)
{
	if (start == SP_PC_NONE || (start == SP_PC_OUTSIDE && end == SP_PC_OUTSIDE))
		return 0;
	if (start == SP_PC_OUTSIDE || end == SP_PC_OUTSIDE)
		return SP_RANGE_INVALID;
	return sp_insn_cache__falls_through(cache, start, end) ? SP_RANGE_VALID : SP_RANGE_INVALID;
}

u32 sp_branch_range__compute_flags(struct sp_insn_cache *cache, u32 start, u32 from, u32 to)
{
	return get_branch_flags(cache, from, to) | get_range_flags(cache, start, from);
}
