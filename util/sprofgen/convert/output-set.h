/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The output files of a run. They replace existing files only when the whole run has succeeded,
 * and none may replace an input, an ELF file, a recording or another output:
 *
 *	struct sp_output_set outputs = {};
 *
 *	sp_output_set__protect(&outputs, input_path);
 *	output = sp_output_set__open(&outputs, output_path);
 *	... append to output->buffer ...
 *	err = sp_output_set__commit(&outputs);
 *	sp_output_set__exit(&outputs);
 */
#ifndef __SPROFGEN_CONVERT_OUTPUT_SET_H
#define __SPROFGEN_CONVERT_OUTPUT_SET_H

#include "util/sprofgen/base/output-file.h"
#include "util/sprofgen/base/string-pool.h"

/**
 * struct sp_output_set - the outputs of a run; all zeroes is an empty set
 * @outputs: owned by the set, in the order of opening
 * @inputs: the files that no output may change
 * @stems: the file names of the selected binaries, from which default names are derived
 * @stem_counts: for each id in @stems, the number of selected binaries that have it
 */
struct sp_output_set {
	DECLARE_VEC(struct sp_output *) outputs;
	DECLARE_VEC(struct sp_file_id) inputs;
	struct sp_string_pool stems;
	DECLARE_VEC(u32) stem_counts;
};

/* Forbids outputs to the input @path: a file, a directory of files, or "-" for standard input. */
void sp_output_set__protect(struct sp_output_set *set, const char *path);

/* Opens @name, which is "-" for standard output. On failure, returns NULL with a message. */
struct sp_output *sp_output_set__open(struct sp_output_set *set, const char *name);
/* Discards all outputs but the first @nr. */
void sp_output_set__truncate(struct sp_output_set *set, size_t nr);

/* Finishes writing the outputs, and closes them. Returns a negative errno, with a message. */
int sp_output_set__flush(struct sp_output_set *set);
/* Flushes, then moves each output to its path. Returns a negative errno, with a message. */
int sp_output_set__commit(struct sp_output_set *set);
/* Frees the outputs, and discards those that were not committed. */
void sp_output_set__exit(struct sp_output_set *set);

/* Whether two outputs with these names would overwrite or interleave with each other. */
bool sp_output_names_collide(const char *a, const char *b);

#endif /* __SPROFGEN_CONVERT_OUTPUT_SET_H */
