// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/generate.h"

#include "util/sprofgen/gen/attribute.h"
#include "util/sprofgen/gen/cfi-jump-tables.h"
#include "util/sprofgen/gen/coverage.h"
#include "util/sprofgen/gen/folded-profiles.h"
#include "util/sprofgen/preinline/preinliner.h"
#include "util/sprofgen/profile/passes.h"

static void attribute_counts(struct sp_profile *profile, struct sp_program *program,
			     struct sp_counts *counts, const struct sp_gen_config *config,
			     struct sp_stage_observer *observer)
{
	struct sp_context_groups groups;

	sp_context_groups__take_counts(&groups, counts, config);
	sp_mem__trim();
	observer->stage_ended(observer, "grouping", NULL);
	if (profile->by_probes)
		sp_attribute_by_probe(profile, program, &groups, config);
	else
		sp_attribute_by_line(profile, program, &groups, config);
	sp_context_groups__exit(&groups);

	if (!profile->has_contexts)
		sp_profile__sum_totals(profile);
	/* The oldest branch of each sample has no range, so calls can outnumber their line. */
	sp_profile__for_each_sampled(id, profile) {
		if (profile->has_contexts ? !profile->by_probes : !profile->nodes.v[id].parent)
			sp_node__update_callsite_counts(profile, id);
	}
	observer->stage_ended(observer, "attribution", profile);
}

static struct sp_cold_policy get_cold_policy(const struct sp_profile *profile,
					     const struct sp_summary *summary,
					     const struct sp_gen_config *config)
{
	u32 percentile = profile->has_contexts ? SP_CUTOFF_HOT : SP_CUTOFF_COLD;
	bool merge = profile->has_contexts && config->merge_cold;

	return (struct sp_cold_policy){
		.threshold = sp_summary__get_threshold(summary, percentile),
		.merge = merge,
		.depth = config->cold_depth,
		.trim = config->trim_cold,
		/* The pre-inliner's inlinees are kept, however cold they are. */
		.roots_only = !profile->has_contexts || (profile->preinlined && !merge),
	};
}

/* Older releases ignore SP_NODE_DUPLICATED, and would count a copied inlinee twice. */
static bool is_built_before_llvm_15(const struct sp_program *program)
{
	bool found_old_release = false;

	sp_vec__for_each(name, &program->dwarf.producers) {
		const char *producer = sp_string_pool__get(&program->names, *name);
		const char *rustc = strstr(producer, "rustc version 1.");
		const char *clang = strstr(producer, "clang version ");

		if (!rustc && !clang)
			continue;
		/* rustc 1.65 is the first with LLVM 15. */
		if (rustc ? atoi(rustc + strlen("rustc version 1.")) >= 65 :
			    atoi(clang + strlen("clang version ")) >= 15)
			return false;
		found_old_release = true;
	}
	return found_old_release;
}

bool sp_uses_contexts(const struct sp_program *program, const struct sp_counts *counts,
		      const struct sp_gen_config *config)
{
	/*
	 * Under LTO, the compiler inlines a pre-inlined profile's contexts at link time, in code
	 * that it has already optimized. Lines, unlike probes, no longer identify the blocks of
	 * that code, and the compiler gets more accurate counts from a flat profile.
	 */
	if (config->policy->filter_inlinees && config->preinline && config->nest &&
	    !program->by_probes && program->dwarf.has_cross_unit_inlining)
		return false;
	return counts->has_contexts;
}

void sp_generate_profile(struct sp_profile *profile, struct sp_program *program,
			 struct sp_counts *counts, const struct sp_gen_config *config,
			 struct sp_stage_observer *observer)
{
	u64 total_units = counts->weight / (counts->period_gcd ?: 1);
	struct sp_summary summary = {};
	struct sp_cold_policy policy;
	struct sp_pc_set sampled = {};

	if (counts->has_contexts && !sp_uses_contexts(program, counts, config))
		sp_counts__flatten(counts);
	if (config->policy->resolve_thunks)
		sp_bypass_cfi_jump_tables(counts, program);
	sp_profile__init(profile, &program->names);
	profile->by_probes = program->by_probes;
	profile->flow_sensitive = program->symbols.flow_sensitive;
	profile->has_contexts = counts->has_contexts;
	sp_vec__for_each(name, &program->dwarf.symbol_list)
		sp_vec__push(&profile->symbol_list, *name);
	if (profile->has_contexts && config->preinline)
		sp_list_sampled_pcs(&sampled, counts, program->insn_cache->image);

	attribute_counts(profile, program, counts, config, observer);
	if (profile->has_contexts && config->preinline) {
		sp_preinline(profile, program, &sampled, config->policy->filter_inlinees,
			     config->jobs, &summary);
		observer->stage_ended(observer, "pre-inlining", profile);
	} else if (profile->has_contexts || config->trim_cold) {
		sp_summary__init(&summary, profile);
	}
	policy = get_cold_policy(profile, &summary, config);
	if (policy.merge || policy.trim) {
		sp_profile__trim_and_merge_cold(profile, &policy);
		observer->stage_ended(observer, "merging and trimming", profile);
	}
	/* Scaling to the mean period rounds, so it comes as late as possible. */
	if (total_units && total_units != counts->samples)
		sp_profile__scale(profile, counts->samples, total_units);
	if (profile->has_contexts && config->nest) {
		sp_profile__nest(profile);
		if (config->policy->merge_base_profiles && !is_built_before_llvm_15(program))
			sp_profile__merge_base_profiles(profile);
	}
	if (!config->gcc)
		sp_add_folded_profiles(profile, program, counts);
	sp_profile__drop_ambiguous(profile);
	sp_profile__finalize(profile);
	observer->stage_ended(observer, "nesting", NULL);
	sp_vec__free(&sampled);
}
