/* SPDX-License-Identifier: GPL-2.0 */
/* The options with which clang and rustc apply a profile, for the Next lines of the summary. */
#ifndef __SPROFGEN_CONVERT_REBUILD_FLAGS_H
#define __SPROFGEN_CONVERT_REBUILD_FLAGS_H

#include "util/sprofgen/convert/conversion.h"

/* Adds a Next line for each compiler of the sampled code. The profile must be generated. */
void sp_conversion__add_rebuild_commands(struct sp_conversion *conversion);

#endif /* __SPROFGEN_CONVERT_REBUILD_FLAGS_H */
