/* SPDX-License-Identifier: GPL-2.0 */
/* The output of `perf sprofgen list`: the sampled binaries, as a table or as JSON. */
#ifndef __SPROFGEN_REPORT_BINARY_LIST_H
#define __SPROFGEN_REPORT_BINARY_LIST_H

#include "util/sprofgen/base/output-file.h"
#include "util/sprofgen/counts/target.h"

/**
 * struct sp_binary_entry - one sampled binary
 * @target: the binary, with its number of samples
 * @compilers: the compilers that built it, or NULL if they are unknown; owned
 * @mode: "probe" or "line" if it can be converted, or else NULL
 * @error_message: why it cannot be converted, or NULL; owned
 */
struct sp_binary_entry {
	const struct sp_target *target;
	char *compilers;
	const char *mode;
	char *error_message;
};

/**
 * struct sp_binary_list - the sampled binaries
 * @entries: in the order of output
 * @nr_samples: the number of samples that shares are relative to, at least 1
 */
struct sp_binary_list {
	DECLARE_VEC(struct sp_binary_entry) entries;
	u64 nr_samples;
};

void sp_binary_list__write_table(const struct sp_binary_list *list, struct sp_output *output);
void sp_binary_list__write_json(const struct sp_binary_list *list, struct sp_output *output);
void sp_binary_list__exit(struct sp_binary_list *list);

#endif /* __SPROFGEN_REPORT_BINARY_LIST_H */
