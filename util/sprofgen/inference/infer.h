/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Infers execution counts from IP samples, which measure time. model.h describes the method.
 * llvm-profgen has no counterpart; the closest one is clang's profi (SampleProfileInference).
 */
#ifndef __SPROFGEN_INFERENCE_INFER_H
#define __SPROFGEN_INFERENCE_INFER_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/program/program.h"

/**
 * sp_infer_flow() - replace the IP samples of a binary with inferred block counts
 * @counts: has no ranges. Its ip_counts are freed. It gets one range for each basic block, one
 *	for each indirect or tail call, and their context counts
 * @program: the binary, loaded for the pcs of @counts
 * @jobs: maximum number of threads; the result does not depend on it
 */
void sp_infer_flow(struct sp_counts *counts, const struct sp_program *program, unsigned int jobs);

#endif /* __SPROFGEN_INFERENCE_INFER_H */
