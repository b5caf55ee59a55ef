// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/input/default-target.h"

#include <unistd.h>

#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/session/binary-set.h"
#include "util/sprofgen/session/locate.h"

/* Among several programs, a library needs this many times the samples of an executable to win. */
#define EXECUTABLE_BIAS 4
/* A library needs this many times the samples of a system program that was recorded alone. */
#define SINGLE_PROGRAM_BIAS 10
/* A binary with a smaller share of all samples is neither preferred nor named as an alternative. */
#define MIN_SHARE 0.01
#define MAX_ALTERNATIVES 5

u64 sp_targets__count_ip_samples(const struct sp_targets *targets)
{
	u64 total = 0;

	sp_vec__for_each(target, targets)
		sp_sat_add_to(&total, (*target)->nr_ip_samples);
	return total ?: 1;
}

static int cmp_samples(const void *left, const void *right, void *arg __maybe_unused)
{
	const struct sp_target *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->nr_ip_samples != b->nr_ip_samples)
		return sp_cmp(b->nr_ip_samples, a->nr_ip_samples);
	return strcmp(a->name, b->name) ?: strcmp(a->build_id.text, b->build_id.text);
}

void sp_targets__sort_by_samples(const struct sp_targets *targets, struct sp_targets *sorted)
{
	sp_vec__for_each(target, targets) {
		if ((*target)->nr_ip_samples || (*target)->counts.samples)
			sp_vec__push(sorted, *target);
	}
	sp_vec__sort(sorted, cmp_samples, NULL);
}

/* A target that has neither an image nor an error was not opened, and has no counts. */
static bool is_project_target(const struct sp_target *target)
{
	return (target->image || target->error_message) &&
	       sp_is_project_binary(target->name, target->image);
}

/*
 * Returns the best project binary under @directory, or NULL if together they have fewer than
 * @min_samples samples.
 */
static struct sp_target *find_best_under(const struct sp_targets *sorted, const char *directory,
					 double min_samples)
{
	struct sp_target *best = NULL;
	double total = 0, best_score = 0;

	sp_vec__for_each(entry, sorted) {
		struct sp_target *target = *entry;
		double score = target->nr_ip_samples;

		if (!sp_is_under_directory(target->name, directory) || !is_project_target(target))
			continue;
		total += score;
		if (target->is_executable)
			score *= EXECUTABLE_BIAS;
		if (score > best_score) {
			best = target;
			best_score = score;
		}
	}
	return total >= min_samples ? best : NULL;
}

/* Whether @best is a library of the only program in the recording, which takes precedence. */
static bool is_library_of_single_program(const struct sp_targets *sorted,
					 const struct sp_target *best)
{
	const struct sp_target *program = NULL;

	sp_vec__for_each(target, sorted) {
		if ((*target)->is_executable && program)
			return false;
		if ((*target)->is_executable)
			program = *target;
	}
	if (!program || program == best)
		return false;
	return is_project_target(program) ||
	       best->nr_ip_samples < sp_sat_mul(program->nr_ip_samples, SINGLE_PROGRAM_BIAS);
}

/* vmlinux is an executable only with --kernel, or if the recording excludes user space. */
static bool is_kernel_recording(const struct sp_targets *targets)
{
	sp_vec__for_each(target, targets) {
		if ((*target)->is_executable && !strcmp((*target)->name, SP_VMLINUX))
			return true;
	}
	return false;
}

struct sp_target *sp_find_project_target(const struct sp_targets *targets)
{
	double min_samples = MIN_SHARE * sp_targets__count_ip_samples(targets);
	char *current_directory;
	struct sp_targets sorted = {};
	struct sp_target *best = NULL;

	if (is_kernel_recording(targets))
		return NULL;
	current_directory = getcwd(NULL, 0);
	sp_targets__sort_by_samples(targets, &sorted);
	/* A toolchain in /opt or in the home directory can have debug info too. */
	if (current_directory)
		best = find_best_under(&sorted, current_directory, min_samples);
	if (!best)
		best = find_best_under(&sorted, "/", min_samples);
	if (best && is_library_of_single_program(&sorted, best))
		best = NULL;
	sp_vec__free(&sorted);
	free(current_directory);
	return best;
}

char *sp_format_alternatives(const struct sp_targets *targets, const struct sp_target *selected)
{
	double total = sp_targets__count_ip_samples(targets);
	u64 selected_samples = selected ? selected->nr_ip_samples : 0;
	struct sp_targets sorted = {};
	struct sp_buffer text = {};
	size_t nr = 0;

	sp_targets__sort_by_samples(targets, &sorted);
	sp_vec__for_each(entry, &sorted) {
		const struct sp_target *target = *entry;
		double share = target->nr_ip_samples / total;

		if (nr == MAX_ALTERNATIVES || share < MIN_SHARE)
			break;
		if (target == selected || *target->name != '/' ||
		    (!is_project_target(target) && target->nr_ip_samples < selected_samples))
			continue;
		sp_buffer__append_str(&text, nr++ ? ", " : "also sampled: ");
		sp_buffer__append_str(&text, target->name);
		sp_buffer__printf(&text, " (%.0f%%)", 100 * share);
	}
	sp_vec__free(&sorted);
	if (!nr)
		return NULL;
	sp_buffer__append_str(
		&text, "; select one with --binary, or a whole build with --binary DIRECTORY");
	sp_vec__push(&text, 0);
	return (char *)text.v;
}
