/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that is kept of a set of recordings, independent of their binaries: the counts of each
 * binary, the event names and the sample statistics. Addition is exact, and the finalized sum does
 * not depend on the order or the grouping of its parts. llvm-profgen has no counterpart.
 */
#ifndef __SPROFGEN_COUNTS_AGGREGATE_H
#define __SPROFGEN_COUNTS_AGGREGATE_H

#include "util/sprofgen/counts/sample-stats.h"
#include "util/sprofgen/counts/sorted-counts.h"

/**
 * struct sp_aggregate_binary - the part of an aggregate that describes one binary
 * @name: the first of its paths in byte order; owned
 * @build_id: identifies the binary, unless it is empty
 * @code_hash: identifies a binary without a build ID. If both are empty, @name identifies it
 * @is_executable: as in struct sp_target
 * @unverified: as in struct sp_target
 * @nr_ip_samples: as in struct sp_target
 * @nr_mid_insn_addrs: as in struct sp_target
 * @nr_branches: as in struct sp_target
 * @nr_uncounted: the part of @nr_ip_samples for which the binary was not available
 * @counts: owned
 * @accumulator: holds the counts in place of @counts until sp_aggregate__finalize(); owned
 * @max_pc: the highest pc in the counts, set by sp_aggregate__add()
 * @max_pc_input: the input that contains @max_pc, for the error if that is beyond the binary
 */
struct sp_aggregate_binary {
	char *name;
	struct sp_build_id build_id, code_hash;
	bool is_executable, unverified;
	u64 nr_ip_samples, nr_mid_insn_addrs, nr_branches;
	u64 nr_uncounted;
	struct sp_sorted_counts counts;

	struct sp_counts *accumulator;
	u32 max_pc;
	const char *max_pc_input;
};

/**
 * struct sp_aggregate - the sum of some recordings; all zeros is an empty aggregate
 * @binaries: one for each sampled binary
 * @stats: its targets are indexes in @binaries
 * @events: the names of the sampled events
 * @profgen_compat: the samples were counted with --profgen-compat
 * @keys: the identities of @binaries, used by sp_aggregate__add()
 */
struct sp_aggregate {
	DECLARE_VEC(struct sp_aggregate_binary) binaries;
	struct sp_sample_stats stats;
	struct sp_string_pool events;
	bool profgen_compat;
	struct sp_string_pool keys;
};

static inline bool sp_aggregate_binary__matches(const struct sp_aggregate_binary *binary,
						const struct sp_build_id *build_id,
						const struct sp_build_id *code_hash)
{
	return sp_build_id__equal(&binary->build_id, build_id) &&
	       sp_build_id__equal(&binary->code_hash, code_hash);
}

/**
 * sp_aggregate__init() - make an aggregate from the result of reading recordings
 * @aggregate: the aggregate to initialize
 * @targets: their counts are moved to @aggregate. A target with an error is left uncounted
 * @stats: copied
 * @events: copied
 */
void sp_aggregate__init(struct sp_aggregate *aggregate, struct sp_targets *targets,
			const struct sp_sample_stats *stats, const struct sp_string_pool *events);
void sp_aggregate__exit(struct sp_aggregate *aggregate);

/* Drop the counts of @binary, as if its file had not been available. */
void sp_aggregate_binary__drop_counts(struct sp_aggregate_binary *binary);

/**
 * sp_aggregate__add() - add one aggregate to another
 * @sum: the result
 * @part: its counts are moved to @sum. The caller still frees it
 * @multiplier: each sample of @part counts this many times
 * @input: the name of the file that @part was read from; must outlive @sum
 */
void sp_aggregate__add(struct sp_aggregate *sum, struct sp_aggregate *part, u64 multiplier,
		       const char *input);

/*
 * Convert the accumulated counts of each binary in @sum to sorted arrays, and sort the binaries by
 * identity. Call once, after the last sp_aggregate__add().
 */
void sp_aggregate__finalize(struct sp_aggregate *sum);

#endif /* __SPROFGEN_COUNTS_AGGREGATE_H */
