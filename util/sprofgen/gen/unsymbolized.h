/* SPDX-License-Identifier: GPL-2.0 */
/* The unwound counts by address, under the contexts of llvm-profgen --skip-symbolization. */
#ifndef __SPROFGEN_GEN_UNSYMBOLIZED_H
#define __SPROFGEN_GEN_UNSYMBOLIZED_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/counts/unsymbolized.h"
#include "util/sprofgen/gen/config.h"
#include "util/sprofgen/program/program.h"

/**
 * sp_unsymbolized__add_counts() - Add contexts, ranges and branches to an unsymbolized profile.
 * @profile: Receives them.
 * @program: If not NULL, contexts consist of source frames; otherwise of addresses.
 * @counts: Is left without contexts.
 * @options: The limits of recursion and depth.
 */
void sp_unsymbolized__add_counts(struct sp_unsymbolized *profile, const struct sp_program *program,
				 struct sp_counts *counts, const struct sp_gen_config *options);

#endif /* __SPROFGEN_GEN_UNSYMBOLIZED_H */
