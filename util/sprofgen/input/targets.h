/* SPDX-License-Identifier: GPL-2.0 */
/* Selects the binaries to convert, and records which of them got an output. */
#ifndef __SPROFGEN_INPUT_TARGETS_H
#define __SPROFGEN_INPUT_TARGETS_H

#include "util/sprofgen/input/input-set.h"

/*
 * Sets @inputs->selected to the requested binaries, to the default one or, with --all, to every
 * binary that has samples. Returns a negative errno, with a message.
 */
int sp_input_set__select_targets(struct sp_input_set *inputs);
/* Appends @target to @inputs->selected if its file and counts are usable, and else skips it. */
int sp_input_set__add_selected(struct sp_input_set *inputs, struct sp_target *target);

/*
 * Records that @target gets no output, for the formatted reason. If --all or a directory selected
 * it, prints the reason as a note and returns 0. Otherwise prints it as an error, and returns a
 * negative errno.
 */
int sp_input_set__skip_target(struct sp_input_set *inputs, const struct sp_target *target,
			      const char *fmt, ...) __printf(3, 4);
/* Records that the samples of @target are used. */
void sp_input_set__keep_target(struct sp_input_set *inputs, const struct sp_target *target);

/* Whether the mask @kinds has both IP samples and branches, whose weights have no common scale. */
static inline bool sp_has_mixed_sample_kinds(u32 kinds)
{
	return (kinds & SP_KIND_IP_SAMPLES) && (kinds & ~SP_KIND_IP_SAMPLES);
}

/* Adds the number of samples for each enum sp_drop_reason to @samples, which must be zeroed. */
void sp_input_set__count_samples(const struct sp_input_set *inputs, u64 samples[SP_DROP__NR]);

#endif /* __SPROFGEN_INPUT_TARGETS_H */
