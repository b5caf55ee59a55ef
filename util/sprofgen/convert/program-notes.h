/* SPDX-License-Identifier: GPL-2.0 */
/* Reports the sampled functions that a profile cannot describe exactly, and how to build them. */
#ifndef __SPROFGEN_CONVERT_PROGRAM_NOTES_H
#define __SPROFGEN_CONVERT_PROGRAM_NOTES_H

#include "util/sprofgen/convert/conversion.h"

/* Adds the notes to the summary of @conversion, whose program is loaded. */
void sp_conversion__add_program_notes(struct sp_conversion *conversion);

#endif /* __SPROFGEN_CONVERT_PROGRAM_NOTES_H */
