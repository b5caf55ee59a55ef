/* SPDX-License-Identifier: GPL-2.0 */
/* Misprediction counts, scaled to executions, and the rule that classifies a branch. */
#ifndef __SPROFGEN_ANALYSIS_MISPREDICTS_H
#define __SPROFGEN_ANALYSIS_MISPREDICTS_H

#include "util/sprofgen/analysis/cfg-counts.h"
#include "util/sprofgen/profile/profile.h"

/* With fewer observations than these, the ratio is mostly noise. */
#define SP_MIN_OBSERVED_EXECUTIONS 200
#define SP_MIN_OBSERVED_MISSES 10

struct sp_unpredictable_rule {
	double min_ratio, factor;
};

enum sp_miss_source {
	SP_MISSES_UNKNOWN,
	SP_MISSES_BY_EVENT,
	SP_MISSES_BY_FLAGS,
};

/**
 * struct sp_mispredicts - the misprediction data of a binary; owns nothing
 * @program: the binary
 * @counts: its counts
 * @rule: the threshold for an unpredictable branch
 * @source: where the mispredictions come from
 * @depth: mean number of ranges in a branch stack
 * @observation_weight: weight of one observed execution
 * @miss_weight: weight of one observed misprediction
 * @skid_fraction: fraction of the miss event's samples that are not at a branch
 * @unscaled: there is a miss event, but no count of executions to compare it with
 */
struct sp_mispredicts {
	const struct sp_program *program;
	const struct sp_counts *counts;
	struct sp_unpredictable_rule rule;
	enum sp_miss_source source;
	double depth;
	double observation_weight, miss_weight;
	double skid_fraction;
	bool unscaled;
};

/* Of one branch, or of several added up. Both are weights. */
struct sp_mispredict_counts {
	u64 executions, misses;
};

enum sp_predictability {
	SP_TOO_FEW_SAMPLES,
	SP_PREDICTABLE,
	SP_UNPREDICTABLE,
};

/* @by_taken_branches: the weights of @counts are periods of an event that counts taken branches. */
void sp_mispredicts__init(struct sp_mispredicts *mispredicts, const struct sp_program *program,
			  const struct sp_counts *counts, const struct sp_unpredictable_rule *rule,
			  bool by_taken_branches);
/* Returns the counts of the branch that ends block @id. */
struct sp_mispredict_counts sp_mispredicts__get_counts(const struct sp_mispredicts *mispredicts,
						       const struct sp_cfg_counts *cfg_counts,
						       u32 id);
enum sp_predictability sp_mispredicts__classify(const struct sp_mispredicts *mispredicts,
						struct sp_mispredict_counts counts);

/* The miss event is sampled independently, so its count can exceed the executions by chance. */
static inline double sp_mispredict_counts__ratio(struct sp_mispredict_counts counts)
{
	return (double)min(counts.misses, counts.executions) / counts.executions;
}

/*
 * Initializes @profile as a finalized line-based profile of mispredictions, in the units of the
 * execution profile.
 */
void sp_mispredicts__build_profile(const struct sp_mispredicts *mispredicts,
				   struct sp_string_pool *names, struct sp_profile *profile);

#endif /* __SPROFGEN_ANALYSIS_MISPREDICTS_H */
