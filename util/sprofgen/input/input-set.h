/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inputs of a run, and the counts that they add up to. An input is a recording, an aggregate
 * or one of llvm-profgen's unsymbolized profiles.
 */
#ifndef __SPROFGEN_INPUT_INPUT_SET_H
#define __SPROFGEN_INPUT_INPUT_SET_H

#include "util/sprofgen/counts/aggregate.h"
#include "util/sprofgen/input/input-list.h"
#include "util/sprofgen/session/binary-set.h"
#include "util/sprofgen/session/reader.h"

/**
 * struct sp_input_set - the input options, and the result of reading the inputs
 * @files: the inputs; sp_input_set__read() appends those of @lists
 * @lists: the paths of --input-list
 * @binaries: the values of --binary
 * @combines: they are several or a directory, and their profiles are combined into one
 * @debug_binary: --debug-binary, or NULL
 * @filter: the long name of a sample filter option that was given, or NULL
 * @all: --all
 * @unsymbolized: @files are unsymbolized profiles
 * @use_offset: --use-offset
 * @from_first_segment: --use-first-loadable-segment-as-base
 * @aggregating: leave all counts in @merged, for `aggregate`
 * @reader: how recordings are read
 * @binary_set: with @combines, the files that @binaries stand for
 * @policy: the policy that the counts follow. An aggregate can make it differ from that of
 *	@reader, so every stage after reading uses this one.
 * @result: the targets with their counts, the sample statistics and the events
 * @merged: the sum of the aggregates and the weighted recordings
 * @nr_uncounted: by target index, the samples that were aggregated while it was unavailable
 * @selected: the targets to convert, sorted by name; with @aggregating, one for each binary of
 *	@merged. @result owns them.
 * @alternatives: without --binary, a message that names other sampled binaries, or NULL
 * @target_drop_reasons: by target index, SP_KEPT if it has an output, or else why it has none
 */
struct sp_input_set {
	struct sp_input_files files;
	DECLARE_VEC(const char *) lists;
	DECLARE_VEC(const char *) binaries;
	bool combines;
	const char *debug_binary;
	const char *filter;
	bool all;
	bool unsymbolized, use_offset, from_first_segment;
	bool aggregating;
	struct sp_reader_config reader;

	struct sp_binary_set binary_set;
	const struct sp_count_policy *policy;
	struct sp_read_result result;
	struct sp_aggregate merged;
	DECLARE_VEC(u64) nr_uncounted;
	struct sp_targets selected;
	char *alternatives;
	DECLARE_VEC(enum sp_drop_reason) target_drop_reasons;
};

/* Returns the value of --binary if that is a single file, or else NULL. */
static inline const char *sp_input_set__get_binary(const struct sp_input_set *inputs)
{
	return inputs->binaries.nr && !inputs->combines ? inputs->binaries.v[0] : NULL;
}

/* Reads all inputs, and resolves @inputs->policy. Returns a negative errno, with a message. */
int sp_input_set__read(struct sp_input_set *inputs);
void sp_input_set__exit(struct sp_input_set *inputs);

/* Returns how many of the inputs and lists are standard input. */
int sp_input_set__count_stdin(const struct sp_input_set *inputs);
/* Returns the address in @image that the numbers of an unsymbolized profile are relative to. */
u64 sp_input_set__get_base_address(const struct sp_input_set *inputs, const struct sp_image *image);

#endif /* __SPROFGEN_INPUT_INPUT_SET_H */
