/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for the fuzz targets. Every other C file here is a target, which tests/fuzz/run runs. */
#ifndef __SPROFGEN_FUZZ_H
#define __SPROFGEN_FUZZ_H

#include "util/sprofgen/counts/target.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Opens $FUZZ_PROGRAM, a small valid program with probes and DWARF. */
struct sp_image *fuzz__open_program(void);
/* Converts the counts of @target to both LLVM formats. @option_bits selects the options. */
void fuzz__convert(struct sp_target *target, u32 option_bits);
/* Reads a stored profile. If it is valid, analyzes it, merges it, writes it and reads it again. */
void fuzz__process_profile(struct sp_bytes bytes);

#endif /* __SPROFGEN_FUZZ_H */
