// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/analysis/cfg-counts.h"

/* In the order in which they occur at one pc. */
enum event_type {
	RETURN_TARGET,
	RANGE_START,
	RANGE_END
};

struct event {
	u32 pc, type;
	const struct sp_branch_range *range;
};

/* The state of a sweep over the ends of all ranges, in address order. */
struct sweep {
	struct sp_cfg_counts cfg_counts;
	DECLARE_VEC(struct event) events;	  /* by pc, then by type */
	size_t next;   /* the first unprocessed event */
	u32 pc;	/* all events below it are processed */
	__int128 open_weight;   /* the weight of ranges that started and did not end */
	bool has_edges;
	struct sp_map jump_weights;  /* by sp_pack_u32_pair(from, to), of indirect jumps */
	void (*visit)(void *arg, const struct sp_cfg_counts *cfg_counts);
	void *arg;
	__int128 *checkpoints;  /* open_weight, by event / CHECKPOINT_INTERVAL */
};

/* In events. A function's parts can lie anywhere, so the sweep must be able to resume anywhere. */
#define CHECKPOINT_INTERVAL 16

static __int128 get_weight_delta(const struct event *event)
{
	__int128 weight = event->range->flags & SP_RANGE_VALID ? event->range->weight : 0;

	return event->type == RANGE_START ? weight : event->type == RANGE_END ? -weight : 0;
}

static void collect_events(struct sweep *sweep)
{
	__int128 open_weight = 0;

	for (enum event_type type = RETURN_TARGET; type <= RANGE_END; type++) {
		sp_vec__for_each(range, &sweep->cfg_counts.counts->ranges) {
			u32 pc = type == RANGE_START		 ? range->start :
				 type == RANGE_END		 ? range->from :
				 range->flags & SP_BRANCH_RETURN ? range->to :
								   SP_PC_NONE;

			if (range->weight && pc >= SP_PC_FIRST)
				sp_vec__push(&sweep->events,
					     { .pc = pc, .type = type, .range = range });
		}
	}
	sp_vec__sort_by(&sweep->events, pc);
	sweep->checkpoints =
		sp_new_array(sweep->checkpoints, sweep->events.nr / CHECKPOINT_INTERVAL + 1);
	for (size_t i = 0; i < sweep->events.nr; i++) {
		open_weight += get_weight_delta(&sweep->events.v[i]);
		if ((i + 1) % CHECKPOINT_INTERVAL == 0)
			sweep->checkpoints[(i + 1) / CHECKPOINT_INTERVAL] = open_weight;
	}
}

static void collect_indirect_targets(struct sweep *sweep, struct sp_jumps *jumps)
{
	struct sp_cfg_counts *cfg_counts = &sweep->cfg_counts;
	struct sp_map targets = {};

	sp_vec__for_each(event, &sweep->events) {
		const struct sp_branch_range *range = event->range;
		u64 key = sp_pack_u32_pair(range->from, range->to);
		enum sp_insn_kind kind =
			sp_insn_cache__get_kind(cfg_counts->program->insn_cache, event->pc);

		if (event->type != RANGE_END || (!sweep->has_edges && range->to < SP_PC_FIRST) ||
		    (kind != SP_INSN_CALL_INDIRECT && kind != SP_INSN_JUMP_INDIRECT))
			continue;
		sp_sat_add_to(sp_map__findnew(&targets, key), range->weight);
		if (kind == SP_INSN_CALL_INDIRECT)
			continue;
		sp_vec__push(jumps, { .key = key });
		if (range->flags & SP_RANGE_VALID)
			sp_sat_add_to(sp_map__findnew(&sweep->jump_weights, key), range->weight);
	}
	cfg_counts->targets = sp_map__get_sorted(&targets);
	sp_map__exit(&targets);
}

static void seek_to_pc(struct sweep *sweep, u32 pc)
{
	size_t first = sp_vec__lower_bound(&sweep->events, pc, pc);

	sweep->open_weight = sweep->checkpoints[first / CHECKPOINT_INTERVAL];
	for (sweep->next = first - first % CHECKPOINT_INTERVAL; sweep->next < first; sweep->next++)
		sweep->open_weight += get_weight_delta(&sweep->events.v[sweep->next]);
}

static u64 saturate_to_u64(__int128 weight)
{
	return weight > UINT64_MAX ? UINT64_MAX : (u64)weight;
}

/* Fills in @block_counts. Returns the weight of the valid ranges that its own branch ends. */
static u64 count_block(struct sweep *sweep, const struct sp_block *block,
		       struct sp_block_counts *block_counts)
{
	u64 taken = 0, ended = 0, invalid_out = 0, invalid_in = 0;

	*block_counts = (struct sp_block_counts){};
	if (sweep->pc != block->start)
		seek_to_pc(sweep, block->start);
	sweep->pc = block->end;
	for (; sweep->next < sweep->events.nr; sweep->next++) {
		const struct event *event = &sweep->events.v[sweep->next];
		const struct sp_branch_range *range = event->range;

		if (event->pc >= block->end)
			break;
		sweep->open_weight += get_weight_delta(event);
		if (event->type == RETURN_TARGET && event->pc == block->start) {
			sp_sat_add_to(&block_counts->returned_to, range->weight);
		} else if (event->type == RANGE_START && (range->flags & SP_RANGE_INVALID)) {
			sp_sat_add_to(&invalid_in, range->weight);
		} else if (event->type == RANGE_START && event->pc == block->start) {
			sp_sat_add_to(&block_counts->entered, range->weight);
		} else if (event->type == RANGE_END && event->pc == block->last) {
			bool matches_insn = !(range->flags & SP_BRANCH_MISMATCH);

			sp_sat_add_to(&block_counts->taken, range->weight);
			if (range->flags & SP_RANGE_INVALID)
				sp_sat_add_to(&invalid_out, range->weight);
			if (!(range->flags & SP_RANGE_VALID))
				continue;
			sp_sat_add_to(&ended, range->weight);
			sp_sat_add_to(&taken, matches_insn ? range->weight : 0);
			sp_sat_add_to(&block_counts->mispredicted, range->mispredicted);
		}
	}
	block_counts->count = saturate_to_u64(sweep->open_weight + ended);
	block_counts->in = sp_sat_add(block_counts->count, invalid_in);
	block_counts->out = sp_sat_add(saturate_to_u64(sweep->open_weight + taken), invalid_out);
	return taken;
}

static int count_function(void *arg, const struct sp_cfg *cfg)
{
	struct sweep *sweep = arg;
	struct sp_cfg_counts *cfg_counts = &sweep->cfg_counts;
	bool has_counts = false;

	cfg_counts->cfg = cfg;
	cfg_counts->blocks.nr = 0;
	cfg_counts->edges.nr = 0;
	sp_vec__extend(&cfg_counts->edges, cfg->edges.nr);
	sp_vec__for_each(block, &cfg->blocks) {
		struct sp_block_counts *block_counts = sp_vec__extend(&cfg_counts->blocks, 1);
		u64 taken = count_block(sweep, block, block_counts);

		has_counts |= block_counts->in || block_counts->out;
		sp_block__for_each_edge(id, block) {
			const struct sp_edge *edge = &cfg->edges.v[id];
			u64 *count = &cfg_counts->edges.v[id];

			if (block->kind == SP_INSN_JUMP_INDIRECT)
				*count = sp_map__get(&sweep->jump_weights,
						     sp_pack_u32_pair(block->last, edge->target));
			else if (sp_insn_kind__is_call(block->kind))
				*count = block_counts->count;
			else
				*count = edge->taken ? taken : saturate_to_u64(sweep->open_weight);
		}
	}
	if (!has_counts)
		return 0;
	if (!sweep->has_edges)
		sp_cfg_counts__estimate_edges(cfg_counts);
	for (u32 id = 0; id < cfg->edges.nr; id++) {
		const struct sp_edge *edge = &cfg->edges.v[id];
		u64 *entered;

		if (!edge->taken || edge->to == SP_NO_BLOCK)
			continue;
		entered = &cfg_counts->blocks.v[edge->to].entered;
		*entered -= min(*entered, cfg_counts->edges.v[id]);
	}
	sweep->visit(sweep->arg, cfg_counts);
	return 0;
}

void sp_cfg_counts__visit_all(const struct sp_program *program, const struct sp_counts *counts,
			      void (*visit)(void *arg, const struct sp_cfg_counts *cfg_counts),
			      void *arg)
{
	struct sweep sweep = {
		.cfg_counts = { .program = program, .counts = counts },
		.has_edges = counts->sample_kinds & SP_KIND_BRANCH_STACKS,
		.visit = visit,
		.arg = arg,
	};
	struct sp_jumps jumps = {};

	collect_events(&sweep);
	collect_indirect_targets(&sweep, &jumps);
	sp_cfg__visit_all(program, &jumps, count_function, &sweep);

	sp_vec__free(&jumps);
	sp_vec__free(&sweep.events);
	sp_map__exit(&sweep.jump_weights);
	free(sweep.checkpoints);
	sp_vec__free(&sweep.cfg_counts.blocks);
	sp_vec__free(&sweep.cfg_counts.edges);
	sp_vec__free(&sweep.cfg_counts.targets);
}
