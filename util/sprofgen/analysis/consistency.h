/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks flow conservation after each stage of a conversion: the inflow and the outflow of a block
 * or a call should each equal its count.
 */
#ifndef __SPROFGEN_ANALYSIS_CONSISTENCY_H
#define __SPROFGEN_ANALYSIS_CONSISTENCY_H

#include "util/sprofgen/analysis/cfg-counts.h"
#include "util/sprofgen/profile/profile.h"

enum sp_flow_direction {
	SP_FLOW_IN,
	SP_FLOW_OUT,
	SP_NR_DIRECTIONS
};

struct sp_mismatches {
	u32 name;	  /* the function; 0 in a total */
	u64 nr[SP_NR_DIRECTIONS];	  /* blocks and calls */
	u64 nr_probability_mismatches[SP_NR_DIRECTIONS];	 /* a subset of @nr */
	u64 amount[SP_NR_DIRECTIONS];  /* sum of the differences, in profile units */
};

struct sp_stage_result {
	const char *stage;
	bool ran;	  /* otherwise a copy of the previous result */
	u64 nr_checked;
	struct sp_mismatches all;
	DECLARE_VEC(struct sp_mismatches) functions; /* the worst first */
};

/* Weights. Later stages change the count through the location that represents the block. */
struct sp_checked_block {
	u32 function, location;
	double count, flow[SP_NR_DIRECTIONS];
};

/* A probe or a line, with the weights of all its copies in all contexts. */
struct sp_checked_location {
	u32 name, line, discriminator;
	double expected, actual;
};

/**
 * struct sp_consistency - the state of the checks of one binary
 * @program: the binary
 * @counts: its counts
 * @results: in order of stage
 * @depth: mean number of ranges in a branch stack; 0 for IP samples
 * @observation_weight: weight of one observation
 * @tolerance: relative difference that is never a mismatch
 * @by_name: the mismatches of the current stage, by function name
 * @blocks: the blocks that have a count or a flow
 * @locations: their locations, from index 1
 * @location_index: hash index of @locations
 * @entry_surplus: by function name, the expected weight of its entries less that of its calls
 * @attributed: a profile has been checked, so the locations have actual counts
 */
struct sp_consistency {
	const struct sp_program *program;
	const struct sp_counts *counts;
	DECLARE_VEC(struct sp_stage_result) results;
	double depth, observation_weight, tolerance;
	DECLARE_VEC(struct sp_mismatches) by_name;
	DECLARE_VEC(struct sp_checked_block) blocks;
	DECLARE_VEC(struct sp_checked_location) locations;
	struct sp_index location_index;
	DECLARE_VEC(double) entry_surplus;
	bool attributed;
};

void sp_consistency__init(struct sp_consistency *consistency, const struct sp_program *program,
			  const struct sp_counts *counts);
void sp_consistency__exit(struct sp_consistency *consistency);

/* Each of these appends the result of one stage. */
void sp_consistency__check_ip_counts(struct sp_consistency *consistency, const char *stage);
void sp_consistency__check_ranges(struct sp_consistency *consistency, const char *stage);
/* These two must follow sp_consistency__check_ranges(). */
void sp_consistency__check_contexts(struct sp_consistency *consistency, const char *stage);
void sp_consistency__check_profile(struct sp_consistency *consistency, const char *stage,
				   const struct sp_profile *profile);
/* If @stage did not run, inserts a copy of the result of @previous for it, after that result. */
void sp_consistency__ensure_stage(struct sp_consistency *consistency, const char *stage,
				  const char *previous);

/* The rest is internal to the checks. */

/* Differences within this many standard deviations are sampling noise. */
#define SP_NOISE_SIGMAS 4

void sp_consistency__begin_stage(struct sp_consistency *consistency, const char *stage);
/*
 * Records a count mismatch if @own and @flow differ by more than sampling noise and the truncated
 * ends of branch stacks explain. It is also a probability mismatch if @flow / @own is below 3/4 or
 * above 4/3.
 */
void sp_consistency__compare(struct sp_consistency *consistency, u32 function,
			     enum sp_flow_direction side, double own, double flow);
/* Compares each checked block, with its count scaled as its location's count has changed. */
void sp_consistency__compare_blocks(struct sp_consistency *consistency);
void sp_consistency__end_stage(struct sp_consistency *consistency);
/* Adds @count to the block's locations. Returns the location that represents the block, or 0. */
u32 sp_consistency__add_block_locations(struct sp_consistency *consistency,
					const struct sp_block *block, double count);

#endif /* __SPROFGEN_ANALYSIS_CONSISTENCY_H */
