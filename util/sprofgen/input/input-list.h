/* SPDX-License-Identifier: GPL-2.0 */
/* Input paths and their weights, from options and from lists in llvm-profdata's syntax. */
#ifndef __SPROFGEN_INPUT_INPUT_LIST_H
#define __SPROFGEN_INPUT_INPUT_LIST_H

#include "util/sprofgen/base/mem.h"

/**
 * struct sp_input_file - one input
 * @path: its path, or "-" for standard input; owned by the vector that holds it
 * @weight: how many times it counts, at least 1
 */
struct sp_input_file {
	char *path;
	u64 weight;
};

DEFINE_VEC(sp_input_files, struct sp_input_file);

/* Copies @path. */
void sp_input_files__add(struct sp_input_files *files, const char *path, u64 weight);
/* Appends the inputs that the file @path lists. Returns a negative errno, with a message. */
int sp_input_files__read_list(struct sp_input_files *files, const char *path);
void sp_input_files__exit(struct sp_input_files *files);

/* Returns the PATH in "WEIGHT,PATH" and sets @weight, or NULL if @text has another form. */
const char *sp_parse_weighted_path(const char *text, u64 *weight);

#endif /* __SPROFGEN_INPUT_INPUT_LIST_H */
