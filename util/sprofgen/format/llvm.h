/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writers of LLVM's sample profile formats, the counterparts of SampleProfileWriterText and
 * SampleProfileWriterExtBinary. They take a finalized profile, and return 0, or a negative errno
 * with a message.
 */
#ifndef __SPROFGEN_FORMAT_LLVM_H
#define __SPROFGEN_FORMAT_LLVM_H

#include "util/sprofgen/base/output-file.h"
#include "util/sprofgen/format/write-order.h"

/**
 * struct sp_extbinary_config - Options of the extbinary writer.
 * @use_md5: Write the GUID of each function instead of its name.
 * @compress: Compress all sections with zlib.
 * @has_hashed_unique_suffixes: A name that is known only by its GUID can have a .__uniq. suffix.
 * @partial: Mark the profile as partial, so that functions without samples are not cold.
 * @jobs: The maximum number of threads.
 */
struct sp_extbinary_config {
	bool use_md5, compress, has_hashed_unique_suffixes, partial;
	unsigned int jobs;
};

int sp_write_text(struct sp_output *output, const struct sp_profile *profile);
int sp_write_extbinary(struct sp_output *output, const struct sp_profile *profile,
		       const struct sp_extbinary_config *config);

#endif /* __SPROFGEN_FORMAT_LLVM_H */
