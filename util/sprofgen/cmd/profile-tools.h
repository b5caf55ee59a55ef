/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands for stored profiles share: report options, and loading a whole binary. */
#ifndef __SPROFGEN_CMD_PROFILE_TOOLS_H
#define __SPROFGEN_CMD_PROFILE_TOOLS_H

#include "util/sprofgen/cmd/options.h"
#include "util/sprofgen/format/stored-merge.h"
#include "util/sprofgen/gen/gcc-scopes.h"
#include "util/sprofgen/report/profile-report.h"

/* Initializes @report, and appends the options that set it. */
void sp_profile_report__add_options(struct sp_profile_report *report, struct sp_option_list *list);
/* Starts the pager, unless the output is JSON. */
void sp_profile_report__start_pager(const struct sp_profile_report *report);

/* Appends -i, which can be given once, and is stored in @path. */
void sp_option_list__add_profile(struct sp_option_list *list, const char **path);
/* Returns @path or the only positional argument. Exits with @usage if there are both or neither. */
const char *sp_get_profile_path(const char *path, int argc, const char **argv,
				const char *const *usage);
/* Parses all of @text, and returns whether it is a number from 0 to @max_value. */
bool sp_parse_real(const char *text, double max_value, double *value);

/*
 * Reads the @nr files in @paths into @profiles, on up to @jobs threads. Returns 0, or a negative
 * errno with a message. The caller frees every profile in both cases.
 */
int sp_read_profiles(struct sp_stored_profile *const *profiles, const char *const *paths, size_t nr,
		     unsigned int jobs);

/* Returns the format and the kind of @stored, for people. The caller frees it. */
char *sp_stored_profile__describe(const struct sp_stored_profile *stored);
/* Returns a new JSON object with the same facts. */
struct json_object *sp_stored_profile__to_json(const struct sp_stored_profile *stored);
/* Prints a line with the description of @stored, and its numbers of functions and samples. */
void sp_stored_profile__print_header(const struct sp_stored_profile *stored,
				     const struct sp_function_index *index);

/**
 * struct sp_whole_binary - A binary with all its functions.
 * @path: The value of --binary, or NULL.
 * @debug_path: The value of --debug-binary, or NULL.
 * @jobs: The value of -j.
 * @image: The binary, or NULL if it is not open.
 * @insn_cache: Its instructions.
 * @request: What was loaded, with the debug files.
 * @program: Its functions.
 * @gcc: For an .afdo profile, GCC's view of @program.
 * @outline: The functions as the compiler of the profile sees them.
 */
struct sp_whole_binary {
	const char *path, *debug_path;
	unsigned int jobs;
	struct sp_image *image;
	struct sp_insn_cache insn_cache;
	struct sp_program_request request;
	struct sp_program program;
	struct sp_gcc_scopes gcc;
	struct sp_binary_outline outline;
};

/* Appends --binary, --debug-binary, and the common options. */
void sp_whole_binary__add_options(struct sp_whole_binary *binary, struct sp_option_list *list);
/*
 * Loads the binary for comparison with @stored, and also its source locations if @needs_source.
 * Returns 0, or a negative errno with a message. Call sp_whole_binary__exit() in both cases.
 */
int sp_whole_binary__load(struct sp_whole_binary *binary, const struct sp_stored_profile *stored,
			  bool needs_source);
void sp_whole_binary__exit(struct sp_whole_binary *binary);

#endif /* __SPROFGEN_CMD_PROFILE_TOOLS_H */
