// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/report/sample-summary.h"

#include <errno.h>
#include <inttypes.h>

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/base/message.h"

/* The JSON key of a drop reason or a repair, and the text that follows its count. */
struct description {
	const char *key, *text;
};

static const struct description drop_descriptions[SP_DROP__NR] = {
	[SP_DROP_OTHER_EVENT] = {
		"other_event",
		"of another event; select one with --event",
	},
	[SP_DROP_FILTERED] = {
		"filtered",
		"excluded by --pid, --tid, --comms, --cpu, --time or --switch-on/off; widen the filter",
	},
	[SP_DROP_NO_BRANCH_STACK] = {
		"no_branch_stack",
		"with an empty branch stack; if many, check the -j filter, and that the VM passes branches through",
	},
	[SP_DROP_CALL_STACK_MODE] = {
		"call_stack_mode",
		"from --call-graph lbr, whose entries are a call stack instead of a branch history; record with -b -g",
	},
	[SP_DROP_SOME_BRANCHES] = {
		"some_branches",
		"with only some kinds of branch, so ranges are unknown; record with -b or -j any",
	},
	[SP_DROP_OTHER_BINARY] = {
		"other_binary",
		"in other binaries; --all profiles each one that is a file",
	},
	[SP_DROP_PROLOG_EPILOG] = {
		"prolog_epilog",
		"in a prolog or an epilog; omit --profgen-compat to keep them",
	},
	[SP_DROP_BAD_CALL_CHAIN] = {
		"bad_call_chain",
		"with an empty callchain; omit --profgen-compat to keep them",
	},
	[SP_DROP_NO_PROFILE] = {
		"no_profile",
		"in binaries that were skipped; see the reasons above",
	},
	[SP_DROP_UNKNOWN_EVENT] = {
		"unknown_event",
		"of an event that the recording does not declare; it is corrupt, so record again",
	},
	[SP_DROP_NOT_COUNTED] = {
		"not_counted",
		"in binaries that were unavailable when aggregating; aggregate where they are, or with --symfs",
	},
	[SP_DROP_LATER_REASON] = {
		"later_reason",
		"for a reason that only the perf that aggregated them knows; use that one to see it",
	},
	[SP_DROP_UNMAPPED_KERNEL] = {
		"unmapped_kernel",
		"in kernel code of no known file: BPF, init code, or a module that was loaded later; for that, load it before recording",
	},
};

static const struct description repair_descriptions[SP_REPAIR__NR] = {
	[SP_REPAIR_WRONG_PATH] = {
		"wrong_path_branches",
		"branches on a mispredicted path were omitted",
	},
	[SP_REPAIR_OTHER_PRIVILEGE] = {
		"kernel_branches",
		"branches to or from the kernel were omitted",
	},
	[SP_REPAIR_TRUNCATED_CALLCHAIN] = {
		"cut_call_chains",
		"callchains were truncated at an address that follows no call; build with -fno-omit-frame-pointer",
	},
	[SP_REPAIR_RESTORED_CALLER] = {
		"restored_callers",
		"callchains had a missing caller restored",
	},
	[SP_REPAIR_DUPLICATE_BRANCH] = {
		"duplicate_branches",
		"branch stacks had their newest entry twice; the duplicate was omitted",
	},
	[SP_REPAIR_LATE_CALLCHAIN] = {
		"realigned_call_chains",
		"callchains were captured after their sample, and were realigned with it",
	},
	[SP_REPAIR_FALSE_EDGE] = {
		"cut_false_edges",
		"callchains were truncated at a call that cannot reach the next frame; if many, build with -fno-omit-frame-pointer",
	},
};

static u64 count_all_samples(const struct sp_sample_summary *summary)
{
	u64 total = 0;

	for (int i = 0; i < SP_DROP__NR; i++)
		sp_sat_add_to(&total, summary->samples[i]);
	return total;
}

/* The other repairs count branch entries, of which a sample has many. */
static bool is_counted_per_sample(enum sp_repair repair)
{
	return repair != SP_REPAIR_WRONG_PATH && repair != SP_REPAIR_OTHER_PRIVILEGE;
}

/* A sample is repaired once for each binary that it refers to, so limit the rate to 1. */
static double get_repair_rate(const struct sp_sample_summary *summary, enum sp_repair repair)
{
	return min(1.0, (double)summary->stats->repairs[repair] / (summary->samples[SP_KEPT] ?: 1));
}

void sp_sample_summary__print(const struct sp_sample_summary *summary)
{
	const struct sp_sample_stats *stats = summary->stats;
	u64 total = count_all_samples(summary), used = summary->samples[SP_KEPT];

	sp_note("Samples:  %" PRIu64 " of %" PRIu64 " used (%.1f%%)", used, total,
		100.0 * used / (total ?: 1));
	for (int i = SP_KEPT + 1; i < SP_DROP__NR; i++) {
		if (summary->samples[i])
			sp_note("  dropped %" PRIu64 " (%s) %s", summary->samples[i],
				drop_descriptions[i].key, drop_descriptions[i].text);
	}
	for (int i = 0; i < SP_REPAIR__NR; i++) {
		if (stats->repairs[i] && is_counted_per_sample(i))
			sp_note("  %" PRIu64 " (%.1f%%) %s", stats->repairs[i],
				100 * get_repair_rate(summary, i), repair_descriptions[i].text);
		else if (stats->repairs[i])
			sp_note("  %" PRIu64 " %s", stats->repairs[i], repair_descriptions[i].text);
	}
	if (stats->lost)
		sp_note("  %" PRIu64 " records were lost while recording; raise the period, or -m",
			stats->lost);
	if (stats->skipped_records)
		sp_note("  %" PRIu64 " records of unknown types, from a newer perf, were skipped",
			stats->skipped_records);
}

void sp_sample_summary__add_json(const struct sp_sample_summary *summary, struct json_object *json)
{
	struct json_object *samples = sp_json__add(json, "samples", json_object_new_object()),
			   *object;

	sp_json__add_count(samples, "total", count_all_samples(summary));
	sp_json__add_count(samples, "used", summary->samples[SP_KEPT]);
	object = sp_json__add(samples, "dropped", json_object_new_object());
	for (int i = SP_KEPT + 1; i < SP_DROP__NR; i++) {
		if (summary->samples[i])
			sp_json__add_count(object, drop_descriptions[i].key, summary->samples[i]);
	}
	object = sp_json__add(json, "repairs", json_object_new_object());
	for (int i = 0; i < SP_REPAIR__NR; i++)
		sp_json__add_count(object, repair_descriptions[i].key, summary->stats->repairs[i]);
	object = sp_json__add(json, "repair_rates", json_object_new_object());
	for (int i = 0; i < SP_REPAIR__NR; i++) {
		if (is_counted_per_sample(i))
			sp_json__add(object, repair_descriptions[i].key,
				     sp_json__new_double(get_repair_rate(summary, i)));
	}
	sp_json__add_count(json, "lost_records", summary->stats->lost);
	sp_json__add_count(json, "skipped_records", summary->stats->skipped_records);
}

int sp_sample_stats__check_usable(const struct sp_sample_stats *stats)
{
	int main_reason = SP_DROP_OTHER_EVENT;

	sp_vec__for_each(disposition, &stats->dispositions) {
		if (disposition->samples)
			return 0;
	}
	/* Samples of another event are the cause only if there is no other. */
	for (int i = main_reason + 1; i < SP_DROP__NR; i++) {
		u64 threshold = main_reason == SP_DROP_OTHER_EVENT ? 0 :
								     stats->dropped[main_reason];

		if (stats->dropped[i] > threshold)
			main_reason = i;
	}
	return sp_error(-ENODATA, "no sample can be used: %" PRIu64 " are %s",
			stats->dropped[main_reason], drop_descriptions[main_reason].text);
}
