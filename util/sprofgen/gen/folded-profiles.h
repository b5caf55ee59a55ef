/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Profiles for the functions that identical code folding removed.
 *
 * A sample does not say which of the functions that share its code was called, so each gets the
 * counts of all. The context of a shared function is truncated on both sides, because a caller
 * looks up its callee by a name that is unknown here. Its base profile thus has all its counts.
 */
#ifndef __SPROFGEN_GEN_FOLDED_PROFILES_H
#define __SPROFGEN_GEN_FOLDED_PROFILES_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/program/program.h"

/* @profile must be scaled, and the ranges of @counts must be sorted by their branch. */
void sp_add_folded_profiles(struct sp_profile *profile, struct sp_program *program,
			    const struct sp_counts *counts);

#endif /* __SPROFGEN_GEN_FOLDED_PROFILES_H */
