/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Removes the effects of thunks and pointer authentication from a sample. A branch to a thunk and
 * the branches through the thunk become one branch, and return addresses lose their signatures.
 */
#ifndef __SPROFGEN_UNWIND_NORMALIZE_H
#define __SPROFGEN_UNWIND_NORMALIZE_H

#include "util/sprofgen/unwind/sample.h"

/* Write the normalized @sample to @copy, which must be at least as large as @sample. */
void sp_sample__normalize(struct sp_sample *copy, const struct sp_sample *sample);

#endif /* __SPROFGEN_UNWIND_NORMALIZE_H */
