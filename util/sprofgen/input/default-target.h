/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The binary to profile without --binary. A recording of one program selects that program. A
 * recording of a test suite also has compilers, shells and tools, and selects a binary of the
 * user's project.
 */
#ifndef __SPROFGEN_INPUT_DEFAULT_TARGET_H
#define __SPROFGEN_INPUT_DEFAULT_TARGET_H

#include "util/sprofgen/counts/target.h"

/* Returns the project's binary to profile, or NULL to use the most sampled executable. */
struct sp_target *sp_find_project_target(const struct sp_targets *targets);

/* Returns the sum of the samples whose IP is in one of @targets, but at least 1. */
u64 sp_targets__count_ip_samples(const struct sp_targets *targets);
/* Fills the empty @sorted with the sampled ones of @targets, the most sampled first. */
void sp_targets__sort_by_samples(const struct sp_targets *targets, struct sp_targets *sorted);

/*
 * Returns a message that names the binaries that the user may have meant instead of @selected, or
 * NULL if there are none. @selected may be NULL. The caller frees the message.
 */
char *sp_format_alternatives(const struct sp_targets *targets, const struct sp_target *selected);

#endif /* __SPROFGEN_INPUT_DEFAULT_TARGET_H */
