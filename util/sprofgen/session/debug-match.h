/* SPDX-License-Identifier: GPL-2.0 */
/* Checks that a separate debug file belongs to a binary that has no build ID. */
#ifndef __SPROFGEN_SESSION_DEBUG_MATCH_H
#define __SPROFGEN_SESSION_DEBUG_MATCH_H

#include "util/sprofgen/binary/image.h"

/* Whether @binary has a .gnu_debuglink section with the checksum of @debug. */
bool sp_image__has_debuglink_to(const struct sp_image *binary, const struct sp_image *debug);
/* For a debug file that the user named. Returns the evidence against it, or NULL if none. */
const char *sp_image__check_debug_file(const struct sp_image *binary, const struct sp_image *debug);

#endif /* __SPROFGEN_SESSION_DEBUG_MATCH_H */
