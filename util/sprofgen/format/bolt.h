/* SPDX-License-Identifier: GPL-2.0 */
/* Writers of the pre-aggregated form that perf2bolt and llvm-bolt read with --pa. */
#ifndef __SPROFGEN_FORMAT_BOLT_H
#define __SPROFGEN_FORMAT_BOLT_H

#include "util/sprofgen/base/output-file.h"
#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/counts/target.h"

/* Writes the taken branches with their mispredictions, and the fall-through ranges. */
void sp_write_bolt_branches(struct sp_output *output, struct sp_target *target);
/* Writes the IP samples of @target, whose counts must have no contexts. */
void sp_write_bolt_samples(struct sp_output *output, const struct sp_target *target,
			   const struct sp_string_pool *events);

#endif /* __SPROFGEN_FORMAT_BOLT_H */
