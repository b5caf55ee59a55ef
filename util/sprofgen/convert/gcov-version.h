/* SPDX-License-Identifier: GPL-2.0 */
/* The .afdo version of each GCC release, and conversion of a stored profile between versions. */
#ifndef __SPROFGEN_CONVERT_GCOV_VERSION_H
#define __SPROFGEN_CONVERT_GCOV_VERSION_H

#include "util/sprofgen/format/stored-profile.h"

/* Returns 12 for the producer "GNU C17 12.2.0 -O2", and 0 for another compiler or the assembler. */
unsigned int sp_gcc_release__parse(const char *producer);

static inline unsigned int sp_gcc_release__get_file_version(unsigned int release)
{
	return release < 12 ? 1 : release < 16 ? 2 : 3;
}

/*
 * Gives the functions of @stored the names that the readers of @version look up, and removes what
 * they cannot use. An upgrade cannot add source files, discriminators or call targets.
 */
void sp_convert_gcov_version(struct sp_stored_profile *stored, unsigned int version);

#endif /* __SPROFGEN_CONVERT_GCOV_VERSION_H */
