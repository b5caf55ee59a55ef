/* SPDX-License-Identifier: GPL-2.0 */
/* Detects callchains that have no callers because the binary was built without frame pointers. */
#ifndef __SPROFGEN_CONVERT_FRAME_POINTERS_H
#define __SPROFGEN_CONVERT_FRAME_POINTERS_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/program/program.h"

/* @counts must still have their contexts. */
bool sp_lacks_frame_pointers(const struct sp_program *program, const struct sp_counts *counts);

#endif /* __SPROFGEN_CONVERT_FRAME_POINTERS_H */
