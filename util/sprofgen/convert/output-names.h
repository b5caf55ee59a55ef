/* SPDX-License-Identifier: GPL-2.0 */
/* The paths of a binary's outputs. A name that comes from a recording is untrusted input. */
#ifndef __SPROFGEN_CONVERT_OUTPUT_NAMES_H
#define __SPROFGEN_CONVERT_OUTPUT_NAMES_H

#include "util/sprofgen/convert/conversion.h"

/*
 * Opens @conversion->outputs, and names the first in the summary. The path is -o, or else the
 * binary's name and the format's suffix. Returns a negative errno, with a message.
 */
int sp_conversion__open_outputs(struct sp_conversion *conversion);
/*
 * Opens the one output for a repeated --binary or a directory: -o, or else a file named after the
 * first --binary. On failure, returns NULL with a message.
 */
struct sp_output *sp_open_combined_output(const struct sp_convert_config *config,
					  const struct sp_input_set *inputs,
					  struct sp_output_set *outputs);

/*
 * Appends to @paths the files in the output directory of --all that have a suffix of the format,
 * but are not among @outputs.
 */
void sp_find_stale_outputs(const struct sp_convert_config *config,
			   const struct sp_output_set *outputs, struct sp_text_lines *paths);

#endif /* __SPROFGEN_CONVERT_OUTPUT_NAMES_H */
