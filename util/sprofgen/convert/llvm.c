// SPDX-License-Identifier: GPL-2.0
/* Profiles for clang and rustc. */
#include "util/sprofgen/convert/conversion.h"
#include "util/sprofgen/convert/rebuild-flags.h"

#define LLVM_NEEDS (SP_NEEDS_CONTEXTS | SP_NEEDS_DEBUG_INFO | SP_NEEDS_PROFILE)
#define LLVM_OPTIONS (SP_ACCEPTS_MISPREDICT_OUTPUTS | SP_ACCEPTS_CONSISTENCY_REPORT)

static int write_llvm(struct sp_conversion *conversion)
{
	const struct sp_convert_config *config = conversion->config;

	sp_conversion__add_rebuild_commands(conversion);
	return config->format->write_profile(conversion->outputs[0], &conversion->profile,
					     &config->extbinary);
}

static int write_text(struct sp_conversion *conversion)
{
	if (conversion->profile.flow_sensitive)
		sp_output_summary__add_note(
			&conversion->summary,
			"text cannot mark a profile as flow-sensitive; give the compiler --format=extbinary");
	return write_llvm(conversion);
}

static int write_text_profile(struct sp_output *output, const struct sp_profile *profile,
			      const struct sp_extbinary_config *config __maybe_unused)
{
	return sp_write_text(output, profile);
}

const struct sp_format sp_format_extbinary = {
	.name = "extbinary",
	.suffixes = { ".prof" },
	.needs = LLVM_NEEDS,
	.accepts = LLVM_OPTIONS,
	.write = write_llvm,
	.write_profile = sp_write_extbinary,
};

const struct sp_format sp_format_text = {
	.name = "text",
	.suffixes = { ".prof" },
	.needs = LLVM_NEEDS,
	.accepts = LLVM_OPTIONS,
	.write = write_text,
	.write_profile = write_text_profile,
};
