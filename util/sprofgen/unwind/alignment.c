// SPDX-License-Identifier: GPL-2.0
/*
 * The open calls of a branch stack are certain, so only the callers of the outermost sampled
 * function, the anchor, must come from the callchain. Suppose that the branch stack ends in next(),
 * with the open call parse > next. The anchor is parse(), and these callchains can follow:
 *
 *	callchain			explanation				stack
 *	main > parse > next		no skid					main > parse > next
 *	main > parse > emit		next() returned, emit() was called	main > parse > next
 *	main > report			parse() returned too			main > parse > next
 *
 * In the second row, main's call reaches the anchor, so the frames inside it are replaced. In the
 * third, no call reaches the anchor, and return-path.c finds the call of parse() that precedes the
 * call of report(). With recursion there are several explanations. Each has a cost, which estimates
 * the number of branches taken after the sample, and the lowest cost wins.
 */
#include "util/sprofgen/unwind/alignment.h"

/* The maximum number of frames that can have been called after the sample. */
#define MAX_NEW_FRAMES 8
/* The cost of each frame that returned or was called: its own branch, and one in its body. */
#define FRAME_COST 2
/* Penalties for a callchain that lacks a frame, by how well the instructions support that. */
#define LIKELY_MISSING_COST 1
#define UNLIKELY_MISSING_COST 4
#define NO_ALIGNMENT (~0U)

struct aligner {
	const struct sp_decoded_sample *decoded;
	const struct sp_sampled_frames *frames;
	struct sp_call_graph *graph;
	struct sp_return_paths *return_paths;
	u32 anchor_pc;
	struct sp_call_graph_node *anchor;
	struct sp_alignment best;
	u32 best_cost;
};

/* Return the pc in frame @depth of the callchain, where the leaf is frame 0. */
static u32 get_frame_pc(const struct sp_decoded_sample *decoded, u32 depth)
{
	return depth ? decoded->callers[depth - 1] : decoded->leaf;
}

/* Return whether a frame-pointer walk from the leaf skips the leaf's caller. */
static bool is_leaf_unlinked(const struct aligner *aligner)
{
	struct sp_insn_cache *cache = aligner->decoded->insn_cache;
	u32 leaf = aligner->decoded->leaf;

	if (!sp_decoded_sample__uses_frame_pointers(aligner->decoded))
		return false;
	/* PLT entries have no frame, and libraries often omit frame pointers. */
	if (leaf == SP_PC_OUTSIDE || sp_insn_cache__get_kind(cache, leaf) == SP_INSN_RETURN)
		return true;
	return leaf - sp_call_graph__findnew_node(aligner->graph, leaf)->start <
	       cache->arch->prolog_size;
}

/* Return how many outermost open calls equal the last of the first @nr_callers callers. */
static u32 count_matching_calls(const struct aligner *aligner, u32 nr_callers)
{
	const struct sp_sampled_frames *frames = aligner->frames;
	u32 nr = 0;

	while (nr < min(nr_callers, frames->nr_open_calls) &&
	       frames->open_calls[frames->nr_open_calls - 1 - nr] ==
		       aligner->decoded->callers[nr_callers - 1 - nr])
		nr++;
	return nr;
}

/* Return the penalty for assuming that the call outside frame @depth entered the anchor. */
static u32 get_anchor_penalty(const struct aligner *aligner, u32 depth)
{
	const struct sp_decoded_sample *decoded = aligner->decoded;
	struct sp_call_graph *graph = aligner->graph;
	struct sp_call_graph_node *node =
		sp_call_graph__findnew_node(graph, get_frame_pc(decoded, depth));
	u32 call = depth < decoded->nr_callers ? decoded->callers[depth] : SP_PC_OUTSIDE;
	enum sp_reachability edge = sp_call_graph__check_edge(graph, call, aligner->anchor_pc);
	/* One node represents all functions outside the binary, so a match with it is weak. */
	u32 likely_cost = LIKELY_MISSING_COST + (node == &graph->outside ? FRAME_COST : 0);
	struct sp_call_sites sites;

	if (edge == SP_REACHABLE)
		return 0;
	if (node == aligner->anchor)
		return edge == SP_UNREACHABLE ? LIKELY_MISSING_COST : 0;
	if (edge == SP_UNREACHABLE)
		return NO_ALIGNMENT;

	/* The call is indirect, and the callchain shows another function in its frame. */
	if (sp_call_graph__check_tail_path(graph, aligner->anchor, node) == SP_REACHABLE)
		return 0;
	if (depth)
		return NO_ALIGNMENT;
	/* The anchor's frame is missing if the anchor called a leaf that has no frame. */
	if (aligner->frames->nr_open_calls == 1 &&
	    node == sp_call_graph__findnew_node(graph, aligner->frames->pc)) {
		if (decoded->leaf == aligner->frames->pc || is_leaf_unlinked(aligner))
			return likely_cost;
		return UNLIKELY_MISSING_COST;
	}
	if (!is_leaf_unlinked(aligner))
		return NO_ALIGNMENT;
	sites = sp_call_graph__find_call_sites(graph, aligner->anchor, node);
	if (sites.nr_direct)
		return likely_cost;
	return sites.nr_indirect ? UNLIKELY_MISSING_COST + FRAME_COST : NO_ALIGNMENT;
}

/* Consider that the anchor is still active, as frame @depth of the callchain. */
static void try_active_anchor(struct aligner *aligner, u32 depth)
{
	u32 nr_matching = count_matching_calls(aligner, depth);
	u32 cost = FRAME_COST * (depth + aligner->frames->nr_open_calls - 2 * nr_matching);
	u32 penalty;

	if (cost >= aligner->best_cost || depth - nr_matching > MAX_NEW_FRAMES)
		return;
	penalty = get_anchor_penalty(aligner, depth);
	if (penalty == NO_ALIGNMENT || cost + penalty >= aligner->best_cost)
		return;
	aligner->best_cost = cost + penalty;
	aligner->best = (struct sp_alignment){ .is_found = true, .nr_skipped = depth };
}

/* Consider that the anchor returned to the function of @pc, which is frame @depth. */
static void try_returned_anchor(struct aligner *aligner, u32 depth, u32 pc, u32 base_cost)
{
	struct sp_return_path path;

	if (pc == SP_PC_OUTSIDE || base_cost + 1 >= aligner->best_cost)
		return;
	path = sp_return_paths__find(aligner->return_paths, aligner->graph, aligner->anchor, pc);
	if (!path.nr_calls || base_cost + path.cost >= aligner->best_cost)
		return;
	aligner->best_cost = base_cost + path.cost;
	aligner->best = (struct sp_alignment){
		.is_found = !path.is_ambiguous,
		.returned = path,
		.nr_skipped = depth,
	};
}

/* Consider that the anchor returned to the leaf's caller, which the callchain skips. */
static void try_skipped_caller(struct aligner *aligner, u32 base_cost)
{
	const struct sp_decoded_sample *decoded = aligner->decoded;
	struct sp_call_graph *graph = aligner->graph;
	struct sp_call_graph_node *leaf, *caller;

	if (base_cost + 1 >= aligner->best_cost || !decoded->nr_callers ||
	    !is_leaf_unlinked(aligner))
		return;
	caller = sp_call_graph__get_callee(graph, decoded->callers[0]);
	if (!caller)
		return;
	leaf = sp_call_graph__findnew_node(graph, decoded->leaf);
	sp_call_graph__decode(graph, caller);
	sp_vec__for_each(branch, &caller->branches) {
		if (sp_insn_kind__is_call(branch->kind) &&
		    (!branch->callee || branch->callee == leaf))
			try_returned_anchor(aligner, 0, branch->pc,
					    base_cost + (branch->callee ? 0 : FRAME_COST));
	}
}

struct sp_alignment sp_align_callchain(const struct sp_decoded_sample *decoded,
				       const struct sp_sampled_frames *frames,
				       struct sp_call_graph *graph,
				       struct sp_return_paths *return_paths)
{
	u32 nr_open = frames->nr_open_calls;
	struct aligner aligner = {
		.decoded = decoded,
		.frames = frames,
		.graph = graph,
		.return_paths = return_paths,
		.anchor_pc = nr_open ? frames->open_calls[nr_open - 1] : frames->pc,
		.best_cost = NO_ALIGNMENT,
	};

	aligner.anchor = sp_call_graph__findnew_node(graph, aligner.anchor_pc);
	for (u32 depth = 0; depth <= min(decoded->nr_callers, nr_open + MAX_NEW_FRAMES); depth++)
		try_active_anchor(&aligner, depth);
	for (u32 depth = 0; depth <= min_t(u32, decoded->nr_callers, MAX_NEW_FRAMES); depth++)
		try_returned_anchor(&aligner, depth, get_frame_pc(decoded, depth),
				    FRAME_COST * (nr_open + depth));
	try_skipped_caller(&aligner, FRAME_COST * (nr_open + 1));
	return aligner.best;
}
