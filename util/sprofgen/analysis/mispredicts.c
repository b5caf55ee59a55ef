// SPDX-License-Identifier: GPL-2.0
/*
 * A sample of the taken-branch event represents one period of branches but contains a whole branch
 * stack, so weights are the true counts times the stack depth. A sample of the branch-miss event
 * contains one branch, and is multiplied by the depth to match.
 */
#include "util/sprofgen/analysis/mispredicts.h"

#include "util/sprofgen/profile/passes.h"

static bool is_branch(struct sp_insn_cache *insn_cache, u32 pc)
{
	return pc < insn_cache->image->pc_limit &&
	       sp_insn_cache__get_kind(insn_cache, pc) >= SP_INSN_COND;
}

/* A comparison and its branch retire as one fused operation, which can have either address. */
static u32 get_fused_branch(struct sp_insn_cache *insn_cache, u32 pc)
{
	u32 next = sp_insn_cache__get_next_pc(insn_cache, pc);

	if (is_branch(insn_cache, pc) || !is_branch(insn_cache, next))
		return pc;
	return sp_insn_cache__get_kind(insn_cache, next) == SP_INSN_COND ? next : pc;
}

static void use_miss_event(struct sp_mispredicts *mispredicts)
{
	const struct sp_counts *counts = mispredicts->counts;
	struct sp_insn_cache *insn_cache = mispredicts->program->insn_cache;
	u64 total = 0, skidded = 0;

	sp_map__for_each(miss, &counts->branch_miss_counts) {
		sp_sat_add_to(&total, miss->value);
		if (!is_branch(insn_cache, get_fused_branch(insn_cache, miss->key)))
			sp_sat_add_to(&skidded, miss->value);
	}
	mispredicts->source = SP_MISSES_BY_EVENT;
	mispredicts->skid_fraction = (double)skidded / (total ?: 1);
	mispredicts->miss_weight = mispredicts->depth * total / (counts->nr_miss_samples ?: 1);
}

void sp_mispredicts__init(struct sp_mispredicts *mispredicts, const struct sp_program *program,
			  const struct sp_counts *counts, const struct sp_unpredictable_rule *rule,
			  bool by_taken_branches)
{
	*mispredicts = (struct sp_mispredicts){
		.program = program,
		.counts = counts,
		.rule = *rule,
		.depth = sp_counts__get_branch_stack_depth(counts),
	};
	mispredicts->observation_weight =
		sp_counts__get_observation_weight(counts, mispredicts->depth);
	mispredicts->miss_weight = mispredicts->observation_weight;
	sp_vec__for_each(range, &counts->ranges) {
		if (range->mispredicted)
			mispredicts->source = SP_MISSES_BY_FLAGS;
	}
	if (counts->branch_miss_counts.nr && by_taken_branches && mispredicts->depth)
		use_miss_event(mispredicts);
	else
		mispredicts->unscaled = counts->branch_miss_counts.nr;
}

static u64 scale_miss_weight(const struct sp_mispredicts *mispredicts, u64 periods)
{
	double weight = mispredicts->depth * periods + 0.5;

	return weight < 0x1p64 ? (u64)weight : UINT64_MAX;
}

struct sp_mispredict_counts sp_mispredicts__get_counts(const struct sp_mispredicts *mispredicts,
						       const struct sp_cfg_counts *cfg_counts,
						       u32 id)
{
	const struct sp_block_counts *block_counts = &cfg_counts->blocks.v[id];
	const struct sp_block *block = &cfg_counts->cfg->blocks.v[id];
	const struct sp_map *misses = &mispredicts->counts->branch_miss_counts;
	struct sp_insn_cache *insn_cache = cfg_counts->program->insn_cache;
	u64 periods = 0;

	if (mispredicts->source != SP_MISSES_BY_EVENT)
		return (struct sp_mispredict_counts){ .executions = block_counts->count,
						      .misses = block_counts->mispredicted };
	for (u32 pc = block->start; pc < block->end;
	     pc = sp_insn_cache__get_next_pc(insn_cache, pc)) {
		if (get_fused_branch(insn_cache, pc) == block->last)
			sp_sat_add_to(&periods, sp_map__get(misses, pc));
	}
	return (struct sp_mispredict_counts){ .executions = block_counts->count,
					      .misses = scale_miss_weight(mispredicts, periods) };
}

enum sp_predictability sp_mispredicts__classify(const struct sp_mispredicts *mispredicts,
						struct sp_mispredict_counts counts)
{
	if (!mispredicts->source ||
	    counts.executions < SP_MIN_OBSERVED_EXECUTIONS * mispredicts->observation_weight)
		return SP_TOO_FEW_SAMPLES;
	if (sp_mispredict_counts__ratio(counts) * mispredicts->rule.factor <
	    mispredicts->rule.min_ratio)
		return SP_PREDICTABLE;
	if (counts.misses / mispredicts->miss_weight + 0.5 < SP_MIN_OBSERVED_MISSES)
		return SP_TOO_FEW_SAMPLES;
	return SP_UNPREDICTABLE;
}

static u32 findnew_location(const struct sp_program *program, struct sp_profile *profile, u32 scope,
			    const struct sp_source_location *source, u32 callee)
{
	struct sp_line_location location =
		sp_program__get_line_location(program, scope, source, callee);

	return sp_profile__findnew_location(profile, location.line, location.discriminator, callee);
}

static u32 findnew_scope_node(const struct sp_program *program, struct sp_profile *profile, u32 id)
{
	const struct sp_scope *scope = &program->dwarf.scopes.v[id];
	u32 parent;

	if (!scope->parent)
		return sp_profile__findnew_root(profile, scope->name);
	parent = findnew_scope_node(program, profile, scope->parent);
	return sp_profile__findnew_child(profile, parent,
					 findnew_location(program, profile, scope->parent,
							  &scope->call, scope->name));
}

static void add_misses(const struct sp_program *program, struct sp_profile *profile, u32 pc,
		       u64 weight)
{
	const struct sp_line_range *line_range =
		weight ? sp_dwarf__find_line_range(&program->dwarf, pc) : NULL;
	u32 node;

	if (!line_range)
		return;
	node = findnew_scope_node(program, profile, line_range->scope);
	sp_profile__add_count(profile, node,
			      findnew_location(program, profile, line_range->scope,
					       &line_range->source, 0),
			      weight);
	sp_sat_add_to(&profile->nodes.v[node].total_samples, weight);
}

void sp_mispredicts__build_profile(const struct sp_mispredicts *mispredicts,
				   struct sp_string_pool *names, struct sp_profile *profile)
{
	const struct sp_program *program = mispredicts->program;
	const struct sp_counts *counts = mispredicts->counts;

	sp_profile__init(profile, names);
	if (mispredicts->source == SP_MISSES_BY_EVENT) {
		sp_map__for_each(miss, &counts->branch_miss_counts)
			add_misses(program, profile, miss->key,
				   scale_miss_weight(mispredicts, miss->value));
	} else {
		sp_vec__for_each(range, &counts->ranges) {
			if (range->flags & SP_RANGE_VALID)
				add_misses(program, profile, range->from, range->mispredicted);
		}
	}
	sp_profile__sum_totals(profile);
	sp_profile__scale(profile, counts->samples, counts->weight ?: 1);
	sp_profile__finalize(profile);
}
