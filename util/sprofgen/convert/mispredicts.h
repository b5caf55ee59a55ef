/* SPDX-License-Identifier: GPL-2.0 */
/* The misprediction stage of a conversion. */
#ifndef __SPROFGEN_CONVERT_MISPREDICTS_H
#define __SPROFGEN_CONVERT_MISPREDICTS_H

#include "util/sprofgen/convert/conversion.h"

/*
 * Initializes @conversion->mispredicts if the format or an option needs it, and writes
 * --mispredict-output and --unpredictable-output. Returns as any stage does.
 */
int sp_conversion__process_mispredicts(struct sp_conversion *conversion);

#endif /* __SPROFGEN_CONVERT_MISPREDICTS_H */
