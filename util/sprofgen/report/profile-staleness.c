// SPDX-License-Identifier: GPL-2.0
/* The report of check: each function whose profile does not apply, with a cause and a remedy. */
#include <linux/ctype.h>

#include "util/sprofgen/analysis/code-changes.h"
#include "util/sprofgen/report/profile-report.h"

#define REMEDY_RECORD "Record this version of the program."
#define REMEDY_RENAME "Write a profile with the new names, with -o."

/* @status and @key are values in the JSON output. */
static const struct cause_description {
	const char *status, *key, *cause, *remedy;
} descriptions[SP_NR_STALE_CAUSES] = {
	[SP_STALE_REMOVED] = {
		.status = "missing",
		.key = "not_found",
		.cause =
			"The function was removed or renamed, or is in another binary. An MD5 name also changes with its .__uniq. suffix or Rust hash.",
		.remedy = "Check the binary that has it, or record this version of the program.",
	},
	[SP_STALE_UNIQUE_SUFFIX] = {
		.status = "renamed",
		.key = "unique_suffix",
		.cause =
			"The .__uniq. suffix of a static function is a hash of the source path on the compiler's command line, which has changed.",
		.remedy = REMEDY_RENAME " Or compile with the same relative paths in every build.",
	},
	[SP_STALE_RUST_HASH] = {
		.status = "renamed",
		.key = "rust_hash",
		.cause =
			"The hash in a Rust symbol changes with the versions of the crate, its dependencies, rustc and Cargo.",
		.remedy = REMEDY_RENAME,
	},
	[SP_STALE_SUFFIX_FLAG] = {
		.status = "renamed",
		.key = "suffix_flag",
		.cause =
			"The MD5 name includes a .__uniq. suffix, but the file lacks the flag that makes the compiler keep such suffixes.",
		.remedy = "Write a profile with that flag, with -o.",
	},
	[SP_STALE_AMBIGUOUS] = {
		.status = "renamed",
		.key = "ambiguous",
		.cause =
			"Its .__uniq. suffix or Rust hash has changed, and several functions have the rest of the name.",
		.remedy = REMEDY_RECORD,
	},
	[SP_STALE_SIGNATURE] = {
		.status = "renamed",
		.key = "signature",
		.cause =
			"The name is mangled differently: the parameter types have changed, or only one build has -funique-internal-linkage-names or pseudo probes.",
		.remedy = REMEDY_RECORD,
	},
	[SP_STALE_CHECKSUM] = {
		.status = "changed",
		.key = "checksum",
		.cause =
			"The checksum of its control flow differs: its source, a macro or the compiler has changed. Clang can salvage only part of such a profile.",
		.remedy = REMEDY_RECORD,
	},
	[SP_STALE_NO_PROBES] = {
		.status = "changed",
		.key = "no_probes",
		.cause = "The profile is by pseudo probe, and the binary has none.",
		.remedy = "Build with -fpseudo-probe-for-profiling.",
	},
	[SP_STALE_LINES] = {
		.status = "changed",
		.key = "lines",
		.cause =
			"Lines were added or removed inside the function, so later counts and calls are at the wrong line offsets.",
		.remedy = REMEDY_RECORD,
	},
	[SP_STALE_INLINED] = {
		.status = "inlined_only",
		.key = "inlined",
		.cause =
			"The profile has the function at the top level, and this build inlined every call of it.",
		.remedy = "None is needed: the compiler applies the profile before it inlines.",
	},
};

static void print_element(const struct sp_profile_report *report,
			  const struct sp_stale_function *function, const char *name,
			  const char *binary_name, double share)
{
	const struct cause_description *description = &descriptions[function->cause];
	struct json_object *element = sp_profile_report__new_element(name);

	sp_json__add_string(element, "status", description->status);
	sp_json__add_string(element, "reason", description->key);
	sp_json__add(element, "share", sp_json__new_double(share));
	sp_json__add_count(element, "samples", function->samples);
	sp_json__add_string(element, "binary_name", function->binary_name ? binary_name : NULL);
	if (function->changed_line != SP_NO_CHANGED_LINE)
		sp_json__add_count(element, "changed_offset", function->changed_line);
	sp_json__add_string(element, "cause", description->cause);
	sp_json__add_string(element, "remedy", description->remedy);
	sp_profile_report__print_element(report, element);
}

static void print_row(const struct sp_profile_report *report,
		      const struct sp_stale_function *function, const char *name,
		      const char *binary_name, double share)
{
	/* The binary has the name for a GUID. */
	char *label = sp_profile_report__format_name(
		report, isdigit(*name) && function->binary_name ? binary_name : name);
	char *detail;

	if (function->cause == SP_STALE_LINES) {
		detail = sp_asprintf(", from offset %u", function->changed_line);
	} else if (function->cause == SP_STALE_SIGNATURE) {
		char *new_label = sp_profile_report__format_name(report, binary_name);

		detail = sp_asprintf(", now %s", new_label);
		free(new_label);
	} else {
		detail = sp_strdup("");
	}
	sp_print_line("%8.2f%%  %-12s  %-13s  %s%s", 100 * share,
		      descriptions[function->cause].status, descriptions[function->cause].key,
		      label, detail);
	free(detail);
	free(label);
}

/* Each cause is explained once, before the rows, of which there can be thousands. */
static void print_causes(const struct sp_staleness *staleness)
{
	struct cause_total {
		u64 samples;
		u32 nr_functions;
	} totals[SP_NR_STALE_CAUSES] = {};

	sp_vec__for_each(entry, &staleness->reported) {
		struct cause_total *total = &totals[staleness->functions[entry->value].cause];

		sp_sat_add_to(&total->samples, entry->key);
		total->nr_functions++;
	}
	for (int cause = 0; cause < SP_NR_STALE_CAUSES; cause++) {
		const struct cause_description *description = &descriptions[cause];

		if (!totals[cause].nr_functions)
			continue;
		sp_print_line("#");
		sp_print_line(
			"# %s (%s): %.2f%% of the samples, in %u function%s", description->status,
			description->key,
			100 * sp_function_index__get_share(staleness->index, totals[cause].samples),
			totals[cause].nr_functions, totals[cause].nr_functions == 1 ? "" : "s");
		sp_print_line("#   Likely cause: %s", description->cause);
		sp_print_line("#   Remedy: %s", description->remedy);
	}
}

void sp_print_stale_functions(struct sp_profile_report *report,
			      const struct sp_staleness *staleness,
			      const struct sp_string_pool *binary_names)
{
	if (!report->as_json && staleness->reported.nr) {
		print_causes(staleness);
		sp_print_line("#");
		sp_print_line("#%8s  %-12s  %-13s  %s", "Share", "Status", "Reason", "Function");
	}
	sp_vec__for_each(entry, &staleness->reported) {
		const struct sp_stale_function *function = &staleness->functions[entry->value];
		const char *name =
			sp_string_pool__get(staleness->index->profile->names, entry->value);
		const char *binary_name = sp_string_pool__get(binary_names, function->binary_name);
		double share = sp_function_index__get_share(staleness->index, function->samples);

		if (!sp_profile_report__begin_row(report, share))
			continue;
		if (report->as_json)
			print_element(report, function, name, binary_name, share);
		else
			print_row(report, function, name, binary_name, share);
	}
}
