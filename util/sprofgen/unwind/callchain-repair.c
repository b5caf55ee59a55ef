// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/unwind/callchain-repair.h"

#include "util/sprofgen/unwind/alignment.h"

struct binary_state {
	struct sp_call_graph graph;
	struct sp_return_paths return_paths;
};

/**
 * struct sp_callchain_repairer - caches, and the state for the current sample
 * @binaries: by target index; NULL until first used
 * @decoded: the current sample
 * @binary: the entry of @binaries for @decoded
 * @repairs: a mask with a bit for each enum sp_repair that was applied to @decoded
 * @frames: the innermost frames of @decoded
 * @open_calls: storage for @frames
 * @returns: scratch space for find_open_calls()
 */
struct sp_callchain_repairer {
	DECLARE_VEC(struct binary_state *) binaries;
	struct sp_decoded_sample *decoded;
	struct binary_state *binary;
	u32 repairs;
	struct sp_sampled_frames frames;
	u32 open_calls[SP_MAX_BRANCHES + SP_MAX_RETURNED_CALLS];
	u32 returns[SP_MAX_BRANCHES + 1];
};

struct sp_callchain_repairer *sp_callchain_repairer__new(void)
{
	struct sp_callchain_repairer *repairer = sp_new_array(repairer, 1);

	repairer->frames.open_calls = repairer->open_calls;
	return repairer;
}

void sp_callchain_repairer__delete(struct sp_callchain_repairer *repairer)
{
	sp_vec__for_each(binary, &repairer->binaries) {
		if (!*binary)
			continue;
		sp_call_graph__exit(&(*binary)->graph);
		sp_return_paths__exit(&(*binary)->return_paths);
		free(*binary);
	}
	sp_vec__free(&repairer->binaries);
	free(repairer);
}

static void begin_sample(struct sp_callchain_repairer *repairer, struct sp_decoded_sample *decoded)
{
	struct binary_state **binary =
		sp_vec__get_or_grow(&repairer->binaries, decoded->target->index);

	if (unlikely(!*binary)) {
		*binary = sp_new_array(*binary, 1);
		sp_call_graph__init(&(*binary)->graph, decoded->insn_cache);
	}
	repairer->decoded = decoded;
	repairer->binary = *binary;
	repairer->repairs = 0;
	repairer->frames.nr_open_calls = 0;
}

static void end_sample(const struct sp_callchain_repairer *repairer)
{
	for (u32 bits = repairer->repairs; bits; bits &= bits - 1)
		repairer->decoded->repairs[__builtin_ctz(bits)] += repairer->decoded->samples;
}

/* Replace the @nr_removed callers from @index on by the @nr_added calls in @calls. */
static void replace_callers(struct sp_decoded_sample *decoded, u32 index, u32 nr_removed,
			    const u32 *calls, u32 nr_added)
{
	u32 *callers = decoded->callers + index;
	u32 nr_outer =
		min(decoded->nr_callers - index - nr_removed, SP_MAX_CALLCHAIN - index - nr_added);

	memmove(callers + nr_added, callers + nr_removed, nr_outer * sizeof(*callers));
	memcpy(callers, calls, nr_added * sizeof(*callers));
	decoded->nr_callers = index + nr_added + nr_outer;
}

/* Return the calls by which the callee of @call can enter the function of @pc. */
static struct sp_call_sites find_skipped_calls(struct sp_call_graph *graph, u32 call, u32 pc)
{
	return sp_call_graph__find_call_sites(graph, sp_call_graph__get_callee(graph, call),
					      sp_call_graph__findnew_node(graph, pc));
}

/* The caller at @index cannot reach @pc. Insert the call between them, or truncate the stack. */
static noinline void repair_edge(struct sp_callchain_repairer *repairer, u32 index, u32 pc)
{
	struct sp_decoded_sample *decoded = repairer->decoded;
	struct sp_call_sites sites =
		find_skipped_calls(&repairer->binary->graph, decoded->callers[index], pc);

	if (sites.nr_direct == 1) {
		replace_callers(decoded, index, 0, &sites.pc, 1);
		repairer->repairs |= 1 << SP_REPAIR_RESTORED_CALLER;
	} else {
		decoded->nr_callers = index;
		repairer->repairs |= 1 << SP_REPAIR_FALSE_EDGE;
	}
}

/* Check the callers from @index on, the first of which must reach @pc. */
static void check_edges(struct sp_callchain_repairer *repairer, u32 index, u32 pc)
{
	const struct sp_decoded_sample *decoded = repairer->decoded;
	struct sp_call_graph *graph = &repairer->binary->graph;

	for (; index < decoded->nr_callers; pc = decoded->callers[index++]) {
		u32 call = decoded->callers[index];

		/* A frame outside the binary ends a context anyway. */
		if (pc != SP_PC_OUTSIDE &&
		    unlikely(sp_call_graph__check_edge(graph, call, pc) == SP_UNREACHABLE))
			repair_edge(repairer, index, pc);
	}
}

static bool is_same_function(const struct sp_callchain_repairer *repairer, u32 a, u32 b)
{
	struct sp_call_graph *graph = &repairer->binary->graph;

	return a == b ||
	       sp_call_graph__findnew_node(graph, a) == sp_call_graph__findnew_node(graph, b);
}

/* Replace the innermost callers by the open calls, and by the calls that returned since. */
static void realign_callers(struct sp_callchain_repairer *repairer)
{
	struct sp_decoded_sample *decoded = repairer->decoded;
	u32 nr_calls = repairer->frames.nr_open_calls;
	struct sp_alignment alignment = {};
	bool is_late;

	if (decoded->leaf != SP_PC_NONE)
		alignment = sp_align_callchain(decoded, &repairer->frames, &repairer->binary->graph,
					       &repairer->binary->return_paths);
	if (!alignment.is_found) {
		if (decoded->nr_callers)
			repairer->repairs |= 1 << SP_REPAIR_FALSE_EDGE;
		else if (nr_calls)
			repairer->repairs |= 1 << SP_REPAIR_RESTORED_CALLER;
		replace_callers(decoded, 0, decoded->nr_callers, repairer->open_calls, nr_calls);
		return;
	}

	is_late = alignment.returned.nr_calls || alignment.nr_skipped > nr_calls ||
		  !is_same_function(repairer, decoded->leaf, repairer->frames.pc);
	if (is_late)
		repairer->repairs |= 1 << SP_REPAIR_LATE_CALLCHAIN;
	else if (alignment.nr_skipped < nr_calls)
		repairer->repairs |= 1 << SP_REPAIR_RESTORED_CALLER;
	for (u32 i = 0; i < alignment.returned.nr_calls; i++)
		repairer->open_calls[nr_calls++] = alignment.returned.calls[i];
	replace_callers(decoded, 0, alignment.nr_skipped, repairer->open_calls, nr_calls);
}

/*
 * Return whether branch @index, which enters the binary from outside, is known to come from a frame
 * of another binary. A call within a shared library also leaves and enters it, through the PLT.
 */
static bool is_callback(const struct sp_callchain_repairer *repairer, u32 nr_ops, u32 index)
{
	const struct sp_decoded_sample *decoded = repairer->decoded;
	struct sp_insn_cache *cache = decoded->insn_cache;
	u32 entry = sp_decoded_sample__get_range(decoded, index)->to, exit_pc;

	if (index + 1 == nr_ops)
		return false;
	exit_pc = sp_decoded_sample__get_range(decoded, index + 1)->from;
	/* A kernel and its modules call each other without a PLT. */
	if (cache->image->patches.self_modifying ||
	    !sp_insn_kind__is_direct(sp_insn_cache__get_kind(cache, exit_pc)))
		return true;
	return sp_call_graph__check_edge(&repairer->binary->graph, exit_pc, entry) ==
	       SP_UNREACHABLE;
}

/* Set the open calls of @repairer->frames, and return the number of @ops whose stack is known. */
static u32 find_open_calls(struct sp_callchain_repairer *repairer, const struct sp_stack_op *ops,
			   u32 nr_ops)
{
	const struct sp_decoded_sample *decoded = repairer->decoded;
	u32 *open_calls = repairer->open_calls, *returns = repairer->returns;
	u32 nr_open = 0, nr_returns = 0, i;

	for (i = 0; i < nr_ops; i++) {
		u32 call = ops[i].call;

		if (ops[i].kind == SP_STACK_OP_NONE)
			continue;
		if (ops[i].kind == SP_STACK_OP_PUSH) {
			returns[nr_returns++] = call;
		} else if (nr_returns) {
			u32 returned = returns[nr_returns - 1];

			if (likely(returned == call))
				nr_returns--;
			/* The return belongs to another call: longjmp() or an exception. */
			else if (call != SP_PC_OUTSIDE && returned >= SP_PC_FIRST)
				break;
		} else if (likely(call != SP_PC_OUTSIDE)) {
			open_calls[nr_open++] = call;
		} else if (!sp_insn_cache__starts_function(
				   decoded->insn_cache,
				   sp_decoded_sample__get_range(decoded, i)->to)) {
			/* The C++ runtime jumped to a landing pad. */
			break;
		} else if (is_callback(repairer, nr_ops, i)) {
			open_calls[nr_open++] = call;
		}
	}
	repairer->frames.nr_open_calls = nr_open;
	return i;
}

/* Return whether the callers start with the open calls, except for the @nr_missing innermost. */
static bool starts_with_open_calls(const struct sp_callchain_repairer *repairer, u32 nr_missing)
{
	const struct sp_decoded_sample *decoded = repairer->decoded;
	u32 nr = repairer->frames.nr_open_calls - nr_missing;

	if (nr > decoded->nr_callers)
		return false;
	for (u32 i = 0; i < nr; i++) {
		if (decoded->callers[i] != repairer->open_calls[nr_missing + i])
			return false;
	}
	return true;
}

/*
 * Return whether the newest branch is a call that the callchain lacks, because the callee has not
 * linked its frame yet. In a recursion, the callchain can start with an outer instance of the call.
 */
static bool lacks_newest_call(const struct sp_callchain_repairer *repairer,
			      const struct sp_stack_op *newest_op)
{
	const struct sp_decoded_sample *decoded = repairer->decoded;
	const struct sp_branch_range *newest = sp_decoded_sample__get_range(decoded, 0);
	u32 nr_open = repairer->frames.nr_open_calls;

	if (newest_op->kind != SP_STACK_OP_POP || !nr_open ||
	    repairer->open_calls[0] != newest->from || decoded->leaf < SP_PC_FIRST)
		return false;
	if (decoded->leaf != newest->from &&
	    (decoded->leaf - newest->to >= decoded->insn_cache->arch->prolog_size ||
	     !sp_decoded_sample__uses_frame_pointers(decoded)))
		return false;
	if (!starts_with_open_calls(repairer, 1))
		return false;
	/* A late callchain can be in the same prolog, after a call from elsewhere. */
	return nr_open > 1 || !decoded->nr_callers ||
	       sp_call_graph__check_edge(&repairer->binary->graph, decoded->callers[0],
					 newest->from) != SP_UNREACHABLE;
}

u32 sp_callchain_repairer__repair_branch_sample(struct sp_callchain_repairer *repairer,
						struct sp_decoded_sample *decoded,
						const struct sp_stack_op *ops, u32 nr_ops)
{
	const struct sp_branch_range *newest = sp_decoded_sample__get_range(decoded, 0);
	struct sp_sampled_frames *frames = &repairer->frames;
	u32 nr_open;

	begin_sample(repairer, decoded);
	nr_ops = find_open_calls(repairer, ops, nr_ops);
	nr_open = frames->nr_open_calls;
	/* After a tail call to another binary, the frame is still that of the jump. */
	if (newest->to == SP_PC_OUTSIDE && ops[0].kind == SP_STACK_OP_NONE)
		frames->pc = newest->from;
	else
		frames->pc = newest->to;

	if (lacks_newest_call(repairer, ops)) {
		replace_callers(decoded, 0, 0, repairer->open_calls, 1);
		repairer->repairs |= 1 << SP_REPAIR_RESTORED_CALLER;
	} else if (nr_open ? !starts_with_open_calls(repairer, 0) :
			     decoded->leaf != newest->to &&
				     !is_same_function(repairer, decoded->leaf, frames->pc)) {
		realign_callers(repairer);
	}
	check_edges(repairer, nr_open, nr_open ? repairer->open_calls[nr_open - 1] : frames->pc);
	end_sample(repairer);
	return nr_ops;
}

/*
 * Return whether the innermost caller is one frame short of @ip. Flow inference restores that
 * frame, because it can choose among several call sites by their counts.
 */
static bool lacks_only_leaf_caller(const struct sp_callchain_repairer *repairer, u32 ip)
{
	struct sp_call_graph *graph = &repairer->binary->graph;
	u32 call = repairer->decoded->callers[0];
	struct sp_call_sites sites;

	if (ip == SP_PC_OUTSIDE || sp_call_graph__check_edge(graph, call, ip) != SP_UNREACHABLE)
		return false;
	sites = find_skipped_calls(graph, call, ip);
	return sites.nr_direct || sites.nr_indirect;
}

void sp_callchain_repairer__repair_ip_sample(struct sp_callchain_repairer *repairer,
					     struct sp_decoded_sample *decoded, u32 ip)
{
	begin_sample(repairer, decoded);
	repairer->frames.pc = ip;
	/* If @ip is in the kernel, the leaf is where the kernel was entered. */
	if (ip != SP_PC_OUTSIDE && !is_same_function(repairer, decoded->leaf, ip))
		realign_callers(repairer);
	if (decoded->nr_callers && lacks_only_leaf_caller(repairer, ip))
		check_edges(repairer, 1, decoded->callers[0]);
	else
		check_edges(repairer, 0, ip);
	end_sample(repairer);
}
