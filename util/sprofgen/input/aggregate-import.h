/* SPDX-License-Identifier: GPL-2.0 */
/* Transfers the counts of aggregates to the targets of the binaries that they belong to. */
#ifndef __SPROFGEN_INPUT_AGGREGATE_IMPORT_H
#define __SPROFGEN_INPUT_AGGREGATE_IMPORT_H

#include "util/sprofgen/input/input-set.h"

/*
 * Moves the counts of @inputs->merged, which must be finalized, to @inputs->result, which locates
 * the binaries. Returns a negative errno, with a message.
 */
int sp_import_aggregate(struct sp_input_set *inputs);
/* Adds a target without image or counts for each binary of @inputs->merged, for the summary. */
void sp_import_aggregate_stats(struct sp_input_set *inputs);

/* Returns the target of --binary, prepared as if an input had named it. */
struct sp_target *sp_prepare_requested_target(struct sp_target_registry *registry);

#endif /* __SPROFGEN_INPUT_AGGREGATE_IMPORT_H */
