// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/analysis/branch-sites.h"

#include "util/sprofgen/analysis/conditions.h"
#include "util/sprofgen/program/discriminator.h"

struct collector {
	struct sp_branch_sites *sites;
	const struct sp_cfg_counts *cfg_counts;
	struct sp_loops loops;
	struct sp_condition_terms terms;
	DECLARE_VEC(u32) conditions; /* by block, as in sp_branch_site */
	bool has_factors;
};

static void add_target(struct collector *collector, struct sp_branch_site *site, u32 target,
		       u64 weight)
{
	u64 count = sp_counts__weight_to_samples(collector->cfg_counts->counts, weight);

	sp_vec__push(&collector->sites->targets, { .target = target, .count = count });
	sp_sat_add_to(&site->total, count);
	site->nr_targets++;
}

static int cmp_target_counts(const void *left, const void *right, void *arg __maybe_unused)
{
	const struct sp_branch_target *a = left, *b = right;

	return sp_cmp(b->count, a->count) ?: sp_cmp(a->target, b->target);
}

static int cmp_target_pcs(const void *left, const void *right, void *arg __maybe_unused)
{
	const struct sp_branch_target *a = left, *b = right;

	return sp_cmp(a->target, b->target);
}

static enum sp_branch_kind get_branch_kind(const struct sp_cfg *cfg, const struct sp_block *block)
{
	if (block->kind != SP_INSN_JUMP_INDIRECT)
		return block->kind == SP_INSN_COND ? SP_SITE_CONDITIONAL : SP_SITE_INDIRECT_CALL;
	sp_block__for_each_edge(id, block) {
		u32 to = cfg->edges.v[id].to;

		if (to != SP_NO_BLOCK && !cfg->blocks.v[to].is_entry)
			return SP_SITE_SWITCH;
	}
	return block->nr_edges ? SP_SITE_INDIRECT_CALL : SP_SITE_INDIRECT_JUMP;
}

static void add_targets(struct collector *collector, struct sp_branch_site *site, u32 id)
{
	const struct sp_cfg_counts *cfg_counts = collector->cfg_counts;
	const struct sp_block *block = &cfg_counts->cfg->blocks.v[id];

	if (site->kind == SP_SITE_INDIRECT_CALL) {
		u64 first = sp_pack_u32_pair(block->last, 0);

		for (size_t i = sp_vec__lower_bound(&cfg_counts->targets, key, first);
		     i < cfg_counts->targets.nr &&
		     sp_u32_pair__first(cfg_counts->targets.v[i].key) == block->last;
		     i++)
			add_target(collector, site,
				   sp_u32_pair__second(cfg_counts->targets.v[i].key),
				   cfg_counts->targets.v[i].value);
	} else {
		sp_block__for_each_edge(edge, block)
			add_target(collector, site, cfg_counts->cfg->edges.v[edge].target,
				   cfg_counts->edges.v[edge]);
	}
	/* Assembly code can fall through into the next function. */
	if (site->kind == SP_SITE_CONDITIONAL && site->nr_targets == 1)
		add_target(collector, site, block->end,
			   cfg_counts->blocks.v[id].count - cfg_counts->edges.v[block->first_edge]);
	if (site->kind != SP_SITE_CONDITIONAL && site->nr_targets)
		sp_sort(collector->sites->targets.v + site->first_target, site->nr_targets,
			sizeof(struct sp_branch_target),
			site->kind == SP_SITE_SWITCH ? cmp_target_pcs : cmp_target_counts, NULL);
}

static void add_conditions(struct collector *collector)
{
	struct sp_branch_sites *sites = collector->sites;
	const struct sp_cfg *cfg = collector->cfg_counts->cfg;

	collector->conditions.nr = 0;
	sp_vec__get_or_grow(&collector->conditions, cfg->blocks.nr);
	sp_vec__for_each(term, &collector->terms) {
		struct sp_condition condition = {
			.first_term = sites->terms.nr,
			.nr_terms = term->nr_terms,
		};

		if (term->nr_terms < 2 || !(term->exits[0].count || term->exits[1].count))
			continue;
		for (int i = 0; i < 2; i++) {
			const struct sp_condition_exit *exit = &term->exits[i];

			condition.targets[i] = (struct sp_branch_target){
				.target = exit->block == SP_NO_BLOCK ?
						  SP_PC_OUTSIDE :
						  cfg->blocks.v[exit->block].start,
				.count = sp_counts__weight_to_samples(collector->cfg_counts->counts,
								      exit->count),
			};
		}
		sp_vec__push(&sites->conditions, condition);
		for (u32 id = term - collector->terms.v; id != SP_NO_BLOCK;
		     id = collector->terms.v[id].next) {
			sp_vec__push(&sites->terms, cfg->blocks.v[id].last);
			collector->conditions.v[id] = sites->conditions.nr;
		}
	}
}

static void add_site(struct collector *collector, u32 id)
{
	struct sp_branch_sites *sites = collector->sites;
	const struct sp_cfg_counts *cfg_counts = collector->cfg_counts;
	const struct sp_block *block = &cfg_counts->cfg->blocks.v[id];
	struct sp_branch_site site = {
		.pc = block->last,
		.function = sites->functions.nr - 1,
		.kind = get_branch_kind(cfg_counts->cfg, block),
		.first_target = sites->targets.nr,
		.condition = collector->conditions.v[id],
		.mispredicts = sp_mispredicts__get_counts(sites->mispredicts, cfg_counts, id),
		.is_latch = collector->loops.blocks.v[id].is_latch,
		.unrolled = 1,
	};

	add_targets(collector, &site, id);
	if (site.is_latch && collector->has_factors) {
		const struct sp_line_range *line_range =
			sp_dwarf__find_line_range(&cfg_counts->program->dwarf, block->last);

		/* If the low three bits are set, the discriminator is a probe index. */
		if (line_range && (line_range->source.discriminator & 7) != 7)
			site.unrolled =
				sp_discriminator__get_factor(line_range->source.discriminator);
	}
	if (site.total)
		site.trip_count = collector->loops.blocks.v[id].trip_count * site.unrolled;
	sp_vec__push(&sites->sites, site);
}

static void add_function(void *arg, const struct sp_cfg_counts *cfg_counts)
{
	struct collector *collector = arg;
	const struct sp_cfg *cfg = cfg_counts->cfg;
	struct sp_function_entry function = { .name = cfg->name };
	const struct sp_functions *functions = &cfg_counts->program->functions;

	collector->cfg_counts = cfg_counts;
	sp_loops__find(&collector->loops, cfg_counts);
	sp_condition_terms__combine(&collector->terms, &collector->loops);
	add_conditions(collector);
	for (u32 id = 0; id < cfg->blocks.nr; id++) {
		if (!cfg->blocks.v[id].is_entry)
			continue;
		function.pc = function.pc ?: cfg->blocks.v[id].start;
		sp_sat_add_to(&function.count, cfg_counts->blocks.v[id].entered);
	}
	/* Only code with debug info has entry blocks; otherwise use the first block. */
	if (!function.pc && !sp_functions__find(functions, cfg->blocks.v[0].start)->has_dwarf)
		function.count = cfg_counts->blocks.v[0].entered;
	function.pc = function.pc ?: cfg->blocks.v[0].start;
	function.count = sp_counts__weight_to_samples(cfg_counts->counts, function.count);
	sp_vec__push(&collector->sites->functions, function);
	for (u32 id = 0; id < cfg->blocks.nr; id++) {
		if (sp_block__is_branch_site(&cfg->blocks.v[id]))
			add_site(collector, id);
	}
}

void sp_branch_sites__init(struct sp_branch_sites *sites, const struct sp_mispredicts *mispredicts,
			   bool by_llvm)
{
	struct collector collector = {
		.sites = sites,
		.has_factors = by_llvm && !mispredicts->program->symbols.flow_sensitive,
	};

	*sites = (struct sp_branch_sites){ .mispredicts = mispredicts };
	sp_cfg_counts__visit_all(mispredicts->program, mispredicts->counts, add_function,
				 &collector);
	sp_vec__for_each(site, &sites->sites)
		sp_vec__push(&sites->hottest,
			     { .key = ~site->total, .value = site - sites->sites.v });
	sp_vec__sort_by(&sites->hottest, key);

	sp_loops__exit(&collector.loops);
	sp_vec__free(&collector.terms);
	sp_vec__free(&collector.conditions);
}

void sp_branch_sites__exit(struct sp_branch_sites *sites)
{
	sp_vec__free(&sites->sites);
	sp_vec__free(&sites->targets);
	sp_vec__free(&sites->conditions);
	sp_vec__free(&sites->terms);
	sp_vec__free(&sites->functions);
	sp_vec__free(&sites->hottest);
}
