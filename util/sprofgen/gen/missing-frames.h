/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Inference of the frames that tail calls remove, like llvm-profgen's MissingFrameInferrer.
 *
 * A tail call leaves no frame, so a context can show a function under a call that never targets it.
 * If the recorded branches allow exactly one chain of tail calls between them, it is restored.
 */
#ifndef __SPROFGEN_GEN_MISSING_FRAMES_H
#define __SPROFGEN_GEN_MISSING_FRAMES_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/program/program.h"

struct sp_tail_call_graph;

struct sp_tail_call_graph *sp_tail_call_graph__new(const struct sp_program *program,
						   const struct sp_counts *counts);
void sp_tail_call_graph__delete(struct sp_tail_call_graph *graph);

/* Caches its results, so each thread needs its own. */
struct sp_missing_frame_inferrer;

struct sp_missing_frame_inferrer *
sp_missing_frame_inferrer__new(const struct sp_tail_call_graph *graph);
void sp_missing_frame_inferrer__delete(struct sp_missing_frame_inferrer *inferrer);

/**
 * sp_missing_frame_inferrer__find() - Find the tail calls between a call and a function.
 * @inferrer: The state of this thread.
 * @call: The pc of the call.
 * @function: Name of the function that appears under @call.
 *
 * Return: The pcs of the jumps, outermost first and terminated by SP_PC_NONE. The array is valid
 * until the next call.
 */
const u32 *sp_missing_frame_inferrer__find(struct sp_missing_frame_inferrer *inferrer, u32 call,
					   u32 function);

#endif /* __SPROFGEN_GEN_MISSING_FRAMES_H */
