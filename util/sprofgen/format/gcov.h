/* SPDX-License-Identifier: GPL-2.0 */
/* The writer of the .afdo files that GCC reads with -fauto-profile, like create_gcov. */
#ifndef __SPROFGEN_FORMAT_GCOV_H
#define __SPROFGEN_FORMAT_GCOV_H

#include "util/sprofgen/base/output-file.h"
#include "util/sprofgen/profile/profile.h"

/**
 * struct sp_gcov_metadata - What an .afdo file holds in addition to counts.
 * @version: The file version, from 1 to 3. Only version 3 has the two maps.
 * @files: Maps a function name to the name of its source file, both in sp_profile.names.
 * @timestamps: Maps a function name to the time of its first execution, in any unit. GCC uses only
 *              the order, and 0 means unknown.
 */
struct sp_gcov_metadata {
	unsigned int version;
	struct sp_map files;
	struct sp_map timestamps;
};

static inline void sp_gcov_metadata__exit(struct sp_gcov_metadata *metadata)
{
	sp_map__exit(&metadata->files);
	sp_map__exit(&metadata->timestamps);
}

/* Append @profile, which must be finalized and have no contexts, to the buffer of @output. */
void sp_write_gcov(struct sp_output *output, const struct sp_profile *profile,
		   const struct sp_gcov_metadata *metadata);

#endif /* __SPROFGEN_FORMAT_GCOV_H */
