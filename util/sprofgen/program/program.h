/* SPDX-License-Identifier: GPL-2.0 */
/* Loads the symbols, debug info and pseudo probes of the sampled part of a binary. */
#ifndef __SPROFGEN_PROGRAM_PROGRAM_H
#define __SPROFGEN_PROGRAM_PROGRAM_H

#include "util/sprofgen/binary/insn-cache.h"
#include "util/sprofgen/profile/profile.h"
#include "util/sprofgen/program/folded.h"

/* The files of one build. */
struct sp_binary_files {
	const struct sp_image *image;
	struct sp_image *debug; /* the separate debug file, or NULL */
	struct sp_image *shared; /* dwz's supplementary file, or NULL */
};

enum sp_correlation {
	SP_BY_PROBES_OR_LINES,  /* probes if the binary has them */
	SP_BY_LINES,
};

/**
 * struct sp_program_request - the parameters of sp_program__load()
 * @files: the files to read; they must outlive the program
 * @insn_cache: the instructions of the binary
 * @sampled: the sampled pcs; loading adds the starts of the functions that share their profiles
 * @correlation: whether to use pseudo probes
 * @lines: read source lines even if probes are used
 * @origins: fill in sp_dwarf.origins
 * @list_all: fill in sp_dwarf.symbol_list
 * @correct_metadata: handle folded, overridden and minimal functions, and kcfi checks
 * @jobs: maximum number of threads
 */
struct sp_program_request {
	struct sp_binary_files files;
	struct sp_insn_cache *insn_cache;
	struct sp_pc_set sampled;
	enum sp_correlation correlation;
	bool lines;
	bool origins;
	bool list_all;
	bool correct_metadata;
	unsigned int jobs;
};

/**
 * struct sp_program - maps the sampled pcs of a binary to functions, lines and probes
 * @insn_cache: the instructions of the binary; not owned
 * @names: the pool of every string ID in the other members
 * @symbols: all function symbols
 * @dwarf: empty unless @has_dwarf
 * @probes: empty unless @by_probes
 * @functions: the address ranges of the selected functions
 * @folds: the functions that identical code folding removed, if metadata is corrected
 * @by_probes: counts are attributed to pseudo probes, not to lines
 * @has_dwarf: the binary or its debug file has DWARF
 */
struct sp_program {
	struct sp_insn_cache *insn_cache;
	struct sp_string_pool names;
	struct sp_symbols symbols;
	struct sp_dwarf dwarf;
	struct sp_probes probes;
	struct sp_functions functions;
	struct sp_folds folds;
	bool by_probes, has_dwarf;
};

/* Returns 0, or a negative errno after a message. Call sp_program__exit() in any case. */
int sp_program__load(struct sp_program *program, struct sp_program_request *request);
void sp_program__exit(struct sp_program *program);

/* Returns the key under which LLVM looks up @source, a line or a call of @callee in @scope. */
struct sp_line_location sp_program__get_line_location(const struct sp_program *program, u32 scope,
						      const struct sp_source_location *source,
						      u32 callee);

/* Returns the line range that contains @pc, or all zeroes if there is no debug info. */
static inline struct sp_line_range sp_program__get_line_range(const struct sp_program *program,
							      u32 pc)
{
	const struct sp_line_range *range = sp_dwarf__find_line_range(&program->dwarf, pc);

	return range ? *range : (struct sp_line_range){};
}

#endif /* __SPROFGEN_PROGRAM_PROGRAM_H */
