/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stages from counts to a profile, with the consistency checks between them. The program must
 * be loaded. Each function returns 0, SP_SKIPPED, or a negative errno with a message.
 */
#ifndef __SPROFGEN_CONVERT_STAGES_H
#define __SPROFGEN_CONVERT_STAGES_H

#include "util/sprofgen/convert/conversion.h"

/* Infers ranges and branches from samples that have no branch stack, if there are any. */
int sp_conversion__complete_ranges(struct sp_conversion *conversion);
/* Generates @conversion->profile from the completed ranges. Skips a binary if that is empty. */
int sp_conversion__generate(struct sp_conversion *conversion);

#endif /* __SPROFGEN_CONVERT_STAGES_H */
