/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Aligns a callchain with the earlier state that a branch stack or a precise IP describes.
 *
 * PEBS, IBS, LBRv2 and BRBE record that state when the counter overflows. The kernel walks the
 * stack only in the interrupt handler, a few branches later, when some frames have returned and
 * others have been called. llvm-profgen drops such samples. See alignment.c for an example.
 */
#ifndef __SPROFGEN_UNWIND_ALIGNMENT_H
#define __SPROFGEN_UNWIND_ALIGNMENT_H

#include "util/sprofgen/unwind/decoded-sample.h"
#include "util/sprofgen/unwind/return-path.h"

/**
 * struct sp_sampled_frames - the innermost frames at the time of a sample
 * @pc: the sample IP, or the target of the newest branch
 * @nr_open_calls: length of @open_calls
 * @open_calls: the calls in the branch stack that had not returned, innermost first
 */
struct sp_sampled_frames {
	u32 pc;
	u32 nr_open_calls;
	const u32 *open_calls;
};

/**
 * struct sp_alignment - how the stack continues outside the sampled frames
 * @is_found: if false, the rest of the stack is unknown
 * @returned: the calls that follow the open calls, and returned before the callchain was captured
 * @nr_skipped: the rest of the stack is the callchain without this many innermost callers
 */
struct sp_alignment {
	bool is_found;
	struct sp_return_path returned;
	u32 nr_skipped;
};

/**
 * sp_align_callchain() - find the callers of the sampled frames
 * @decoded: has the callchain, which must not be empty
 * @frames: the sampled frames
 * @graph: the call graph of the binary
 * @return_paths: a cache for that binary
 *
 * Return: the alignment that implies the fewest branches between the sample and the callchain.
 */
struct sp_alignment sp_align_callchain(const struct sp_decoded_sample *decoded,
				       const struct sp_sampled_frames *frames,
				       struct sp_call_graph *graph,
				       struct sp_return_paths *return_paths);

#endif /* __SPROFGEN_UNWIND_ALIGNMENT_H */
