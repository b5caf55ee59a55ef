/* SPDX-License-Identifier: GPL-2.0 */
/* Recursion compression, like llvm-profgen's CSProfileGenerator::compressRecursionContext(). */
#ifndef __SPROFGEN_GEN_RECURSION_H
#define __SPROFGEN_GEN_RECURSION_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/gen/config.h"

/**
 * sp_compress_recursion() - Remove immediate repetitions of blocks of frames, in place.
 * @frames: The frames, outermost first.
 * @nr: Length of @frames.
 * @max_block: Blocks of 1 frame are compressed first, then of 2, and so on up to this length.
 *             Negative means unlimited.
 *
 * Return: The number of remaining frames.
 */
u32 sp_compress_recursion(u32 *frames, u32 nr, int max_block);

/**
 * sp_compress_contexts() - Compress the recursion of contexts, and limit their depth.
 * @counts: Holds the contexts, and gains the compressed ones.
 * @context_counts: Only the contexts in its keys are processed.
 * @config: The limits.
 *
 * Return: An array that maps each context to its compressed form. The caller frees it.
 */
u32 *sp_compress_contexts(struct sp_counts *counts, const struct sp_entries *context_counts,
			  const struct sp_gen_config *config);

#endif /* __SPROFGEN_GEN_RECURSION_H */
