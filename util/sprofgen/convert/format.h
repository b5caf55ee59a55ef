/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An output format states what it needs, and sp_convert() runs the stages that provide it, in this
 * order: flatten the counts, load the program, call prepare(), infer ranges from IP samples,
 * generate the profile, compute mispredictions, open the outputs, and call write().
 */
#ifndef __SPROFGEN_CONVERT_FORMAT_H
#define __SPROFGEN_CONVERT_FORMAT_H

#include "util/sprofgen/convert/config.h"

#define SP_MAX_FORMAT_OUTPUTS 2

struct sp_conversion;

enum sp_format_needs {
	/* Calling contexts. Without this flag, callchains are not unwound. */
	SP_NEEDS_CONTEXTS		= 1 << 0,
	/* The misprediction flags of branch stack entries, in the counts. */
	SP_NEEDS_MISPREDICTS		= 1 << 1,
	/* Those, and sp_conversion.mispredicts. */
	SP_NEEDS_MISPREDICT_RATIOS	= 1 << 2,
	/* sp_conversion.program, with whatever symbols and debug info the binary has. */
	SP_NEEDS_PROGRAM		= 1 << 3,
	/* The same, but a binary with neither pseudo probes nor debug info is skipped. */
	SP_NEEDS_DEBUG_INFO		= 1 << 4,
	/* Source lines, even if the binary has pseudo probes. */
	SP_NEEDS_LINES			= 1 << 5,
	/* sp_dwarf.origins. */
	SP_NEEDS_ORIGINS		= 1 << 6,
	/* Ranges and branches, inferred if the samples have only IPs. Requires the program. */
	SP_NEEDS_RANGES			= 1 << 7,
	/* Those, and sp_conversion.profile. Generating it consumes the contexts of the counts. */
	SP_NEEDS_PROFILE		= 1 << 8,
};

/* Options that are a usage error unless the format accepts them. */
enum sp_format_options {
	SP_ACCEPTS_MISPREDICT_OUTPUTS	= 1 << 0,
	SP_ACCEPTS_CONSISTENCY_REPORT	= 1 << 1,
	SP_ACCEPTS_GCOV_VERSION		= 1 << 2,
};

/**
 * struct sp_format - an output format
 * @name: the value of --format, and of "format" in --stats-json
 * @suffixes: for each output file, what follows the binary's name in its default name. If there
 *	are several, -o is a prefix that replaces the binary's name.
 * @needs: a mask of enum sp_format_needs
 * @accepts: a mask of enum sp_format_options
 * @get_extra_needs: optional; returns the needs that depend on the counts of the binary
 * @prepare: optional; runs once the program is loaded, and may change it and sp_conversion.gen
 * @write: writes sp_conversion.outputs, and adds notes and Next lines to sp_conversion.summary
 * @write_profile: optional; writes any LLVM profile in this format, such as that of mispredictions
 * @exit: optional; frees sp_conversion.format_data, and runs only if that is set
 *
 * The functions that return int return 0, a negative errno with a message, or the result of
 * sp_conversion__skip(). The outputs of a skipped binary are discarded.
 */
struct sp_format {
	const char *name;
	const char *suffixes[SP_MAX_FORMAT_OUTPUTS];
	unsigned int needs, accepts;
	unsigned int (*get_extra_needs)(const struct sp_counts *counts);
	int (*prepare)(struct sp_conversion *conversion);
	int (*write)(struct sp_conversion *conversion);
	int (*write_profile)(struct sp_output *output, const struct sp_profile *profile,
			     const struct sp_extbinary_config *config);
	void (*exit)(struct sp_conversion *conversion);
};

static inline size_t sp_format__count_outputs(const struct sp_format *format)
{
	size_t nr = 1;

	while (nr < SP_MAX_FORMAT_OUTPUTS && format->suffixes[nr])
		nr++;
	return nr;
}

extern const struct sp_format sp_format_extbinary;
extern const struct sp_format sp_format_text;
extern const struct sp_format sp_format_gcc;
extern const struct sp_format sp_format_bolt;
extern const struct sp_format sp_format_propeller;
extern const struct sp_format sp_format_unsymbolized;

#endif /* __SPROFGEN_CONVERT_FORMAT_H */
