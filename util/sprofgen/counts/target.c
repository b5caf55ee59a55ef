// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/counts/target.h"

/* Interrupts and hardware errata cause far fewer mismatches, and another build far more. */
#define MAX_MISMATCH_FRACTION 0.05
/* A kernel patches its own code, which causes additional mismatches. */
#define MAX_KERNEL_MISMATCH_FRACTION 0.25

struct sp_target *sp_targets__add(struct sp_targets *targets, const char *name,
				  const struct sp_build_id *build_id)
{
	struct sp_target *target = sp_new_array(target, 1);

	target->index = targets->nr;
	target->name = sp_strdup(name);
	target->build_id = *build_id;
	sp_counts__init(&target->counts);
	sp_vec__push(targets, target);
	return target;
}

void sp_targets__exit(struct sp_targets *targets)
{
	sp_vec__for_each(entry, targets) {
		struct sp_target *target = *entry;

		sp_counts__exit(&target->counts);
		sp_insn_cache__exit(&target->insn_cache);
		sp_image__close(target->image);
		free(target->name);
		free(target->error_message);
		free(target);
	}
	sp_vec__free(targets);
}

double sp_target__get_mismatch_fraction(const struct sp_target *target)
{
	double mismatched_weight = 0, total_weight = 0;

	if (!target->nr_branches)
		return 0;
	sp_vec__for_each(range, &target->counts.ranges) {
		total_weight += range->weight;
		if (range->flags & SP_BRANCH_MISMATCH)
			mismatched_weight += range->weight;
	}
	return max(mismatched_weight / (total_weight + 1),
		   target->nr_mid_insn_addrs / (2.0 * target->nr_branches));
}

char *sp_target__check_code_match(const struct sp_target *target)
{
	double fraction;

	if (!target->unverified || !target->nr_branches)
		return NULL;
	fraction = sp_target__get_mismatch_fraction(target);
	if (fraction <= (target->image->patches.self_modifying ? MAX_KERNEL_MISMATCH_FRACTION :
								 MAX_MISMATCH_FRACTION))
		return NULL;
	return sp_asprintf(
		"%s is not the build that was recorded: there is no build ID to compare, and %.0f%% of the branches do not match its instructions. Pass the recorded build with --binary, or record again",
		target->image->path, 100 * fraction);
}
