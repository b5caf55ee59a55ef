/* SPDX-License-Identifier: GPL-2.0 */
/* Generates a finalized profile from a binary's counts; llvm-profgen's ProfileGenerator. */
#ifndef __SPROFGEN_GEN_GENERATE_H
#define __SPROFGEN_GEN_GENERATE_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/gen/config.h"
#include "util/sprofgen/profile/profile.h"
#include "util/sprofgen/program/program.h"

/* Called after each stage. @profile is NULL if the stage has no profile that can be checked. */
struct sp_stage_observer {
	void (*stage_ended)(struct sp_stage_observer *observer, const char *stage,
			    const struct sp_profile *profile);
};

/* Whether the profile of @counts will be generated from calling contexts. */
bool sp_uses_contexts(const struct sp_program *program, const struct sp_counts *counts,
		      const struct sp_gen_config *config);

/* Initializes @profile, which refers to the names of @program. Takes the contexts of @counts. */
void sp_generate_profile(struct sp_profile *profile, struct sp_program *program,
			 struct sp_counts *counts, const struct sp_gen_config *config,
			 struct sp_stage_observer *observer);

#endif /* __SPROFGEN_GEN_GENERATE_H */
