// SPDX-License-Identifier: GPL-2.0
#include "fuzz.h"

#include <internal/lib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/sprofgen/analysis/profile-diff.h"
#include "util/sprofgen/analysis/staleness.h"
#include "util/sprofgen/base/demangle.h"
#include "util/sprofgen/format/llvm.h"
#include "util/sprofgen/format/stored-merge.h"
#include "util/sprofgen/gen/coverage.h"
#include "util/sprofgen/gen/generate.h"

/* These replace perf's definitions, which would link all of perf. */
bool quiet = true;
int verbose;

int eprintf(int level, int var, const char *fmt, ...)
{
	abort();
}

char *sp_demangle(const char *name)
{
	return sp_strdup(name);
}

size_t sp_demangled_name__get_base_len(const char *name)
{
	return strlen(name);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	page_size = getpagesize();
	return 0;
}

struct sp_image *fuzz__open_program(void)
{
	const char *error_message;
	struct sp_image *image = sp_image__open(getenv("FUZZ_PROGRAM") ?: "", &error_message);

	if (!image)
		abort();
	return image;
}

static void ignore_stage(struct sp_stage_observer *observer, const char *stage,
			 const struct sp_profile *profile)
{
}

void fuzz__convert(struct sp_target *target, u32 option_bits)
{
	struct sp_program_request request = {
		.files = { .image = target->image },
		.insn_cache = sp_target__get_insn_cache(target),
		.correlation = option_bits & 1 ? SP_BY_LINES : SP_BY_PROBES_OR_LINES,
		.list_all = option_bits & 2,
		.jobs = 1,
	};
	const struct sp_gen_config config = {
		.policy = sp_count_policy__get(/*profgen_compat=*/false),
		.max_recursion = option_bits & 4 ? 1 : -1,
		.max_depth = option_bits & 8 ? 2 : -1,
		.max_call_depth = -1,
		.infer_tail_calls = true,
		.preinline = option_bits & 16,
		.merge_cold = option_bits & 32,
		.trim_cold = option_bits & 64,
		.cold_depth = 2,
		.nest = option_bits & 128,
		.jobs = 1,
	};
	struct sp_stage_observer observer = { ignore_stage };
	struct sp_program program;
	struct sp_profile profile;
	struct sp_output output;

	sp_list_sampled_pcs(&request.sampled, &target->counts, target->image);
	if (!sp_program__load(&program, &request)) {
		sp_sum_range_totals(&program, &target->counts);
		sp_generate_profile(&profile, &program, &target->counts, &config, &observer);
		sp_output__open(&output, "/dev/null");
		sp_write_text(&output, &profile);
		sp_write_extbinary(&output, &profile, &(struct sp_extbinary_config){});
		sp_output__commit(&output);
		sp_output__exit(&output);
		sp_profile__exit(&profile);
	}
	sp_program__exit(&program);
	sp_vec__free(&request.sampled);
}

static struct sp_binary_outline *get_program_outline(void)
{
	static struct sp_binary_outline outline;
	static struct sp_insn_cache insn_cache;
	static struct sp_program program;
	static struct sp_program_request request = {
		.insn_cache = &insn_cache, .correlation = SP_BY_LINES, .lines = true, .jobs = 1
	};

	if (outline.program)
		return &outline;
	request.files.image = fuzz__open_program();
	sp_insn_cache__init(&insn_cache, request.files.image);
	for (u32 pc = SP_PC_FIRST; pc < request.files.image->pc_limit; pc++)
		sp_vec__push(&request.sampled, pc);
	if (sp_program__load(&program, &request))
		abort();
	sp_binary_outline__init(&outline, &program, /*for_gcc=*/false);
	return &outline;
}

static void analyze_profile(struct sp_stored_profile *stored, struct sp_stored_profile *copy)
{
	u32 *name_map = sp_stored_profile__map_names(stored, copy);
	struct sp_function_index index, copy_index;
	struct sp_staleness staleness;
	struct sp_profile_diff diff;

	sp_function_index__init(&index, &stored->profile);
	sp_function_index__init(&copy_index, &copy->profile);
	sp_profile_diff__init(&diff, &index, &copy_index, name_map);
	sp_staleness__init(&staleness, &index, get_program_outline(), stored->has_unique_suffixes);
	if (staleness.matched_samples > index.samples)
		abort();
	sp_staleness__exit(&staleness);
	sp_profile_diff__exit(&diff);
	sp_function_index__exit(&copy_index);
	sp_function_index__exit(&index);
	free(name_map);
}

/* What the writers of the binary formats produce must be readable. */
static void write_and_read(struct sp_stored_profile *stored)
{
	struct sp_output output = { .fd = memfd_create("profile", 0) };
	char *path = sp_asprintf("/proc/self/fd/%d", output.fd);
	struct sp_stored_profile written;

	if (stored->format == SP_FORMAT_TEXT)
		stored->format = SP_FORMAT_EXTBINARY;
	sp_stored_profile__write(stored, &output, 1);
	sp_output__write_buffer(&output);
	if (sp_stored_profile__read(&written, path))
		abort();
	sp_write_text(&output, &stored->profile);
	sp_stored_profile__exit(&written);
	sp_vec__free(&output.buffer);
	close(output.fd);
	free(path);
}

void fuzz__process_profile(struct sp_bytes bytes)
{
	struct sp_stored_profile stored, copy = {};
	struct sp_merge_conflicts conflicts = {};

	if (!sp_stored_profile__parse(&stored, "input", bytes)) {
		if (sp_stored_profile__parse(&copy, "copy", bytes))
			abort();
		analyze_profile(&stored, &copy);
		if (sp_stored_profile__merge(&stored, &copy, 3, &conflicts))
			abort();
		write_and_read(&stored);
	}
	sp_stored_profile__exit(&stored);
	sp_stored_profile__exit(&copy);
}
