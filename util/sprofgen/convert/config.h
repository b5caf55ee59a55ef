/* SPDX-License-Identifier: GPL-2.0 */
/* The options of a conversion. */
#ifndef __SPROFGEN_CONVERT_CONFIG_H
#define __SPROFGEN_CONVERT_CONFIG_H

#include "util/sprofgen/analysis/mispredicts.h"
#include "util/sprofgen/format/llvm.h"
#include "util/sprofgen/gen/config.h"

struct sp_format;

/**
 * struct sp_mispredict_config - the misprediction options
 * @rule: when a branch is unpredictable
 * @profile_path: --mispredict-output, or NULL
 * @unpredictable_path: --unpredictable-output, or NULL
 */
struct sp_mispredict_config {
	struct sp_unpredictable_rule rule;
	const char *profile_path, *unpredictable_path;
};

static inline bool sp_mispredict_config__has_outputs(const struct sp_mispredict_config *config)
{
	return config->profile_path || config->unpredictable_path;
}

/**
 * struct sp_convert_config - what to write for each binary
 * @format: the output format
 * @output: -o, or NULL: a file, a prefix if @format has several files, or with --all a directory
 * @gen: the options of profile generation, without the policy
 * @extbinary: the options of the extbinary writer
 * @gcov_version: --gcov-version, or 0 for that of the GCC that built the binary
 * @mispredict: the misprediction options
 * @by_lines: --use-dwarf-correlation
 * @list_symbols: --populate-profile-symbol-list
 * @check_consistency: --consistency-report
 * @density_percentile: the share of all samples that density is computed from, in millionths
 * @min_density: the density below which the summary recommends more samples
 */
struct sp_convert_config {
	const struct sp_format *format;
	const char *output;
	struct sp_gen_config gen;
	struct sp_extbinary_config extbinary;
	unsigned int gcov_version;
	struct sp_mispredict_config mispredict;
	bool by_lines, list_symbols, check_consistency;
	unsigned int density_percentile, min_density;
};

#endif /* __SPROFGEN_CONVERT_CONFIG_H */
