// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/gcc-segments.h"

static void split_code(struct sp_segments *segments, struct sp_insn_cache *insns,
		       const struct sp_counts *counts)
{
	DECLARE_VEC(struct {
		u32 pc;
		__int128 delta;
	}) boundaries = {};
	__int128 sum = 0;

	sp_vec__push(&boundaries, { .pc = 0 });
	sp_vec__for_each(range, &counts->ranges) {
		if (!(range->flags & SP_RANGE_VALID))
			continue;
		sp_vec__push(&boundaries, { .pc = range->start, .delta = range->weight });
		sp_vec__push(&boundaries, { .pc = sp_insn_cache__get_next_pc(insns, range->from),
					    .delta = -(__int128)range->weight });
	}
	sp_vec__sort_by(&boundaries, pc);
	for (size_t i = 0; i < boundaries.nr; i++) {
		u32 pc = boundaries.v[i].pc;
		u64 weight;

		sum += boundaries.v[i].delta;
		weight = sum > UINT64_MAX ? UINT64_MAX : (u64)sum;
		if (i + 1 == boundaries.nr || boundaries.v[i + 1].pc != pc)
			sp_vec__push(&segments->all, { .start = pc,
						       .weight = weight,
						       .fall_through_weight = weight });
	}
	sp_vec__free(&boundaries);
}

static void add_branch(struct sp_segments *segments, const struct sp_program *program,
		       const struct sp_branch_range *range)
{
	enum sp_insn_kind kind = sp_insn_cache__get_kind(program->insn_cache, range->from);
	u32 from = sp_segments__find(segments, range->from);
	struct sp_segment *segment = &segments->all.v[from];

	if (kind == SP_INSN_COND) {
		segment->is_loop |= sp_insn_cache__get_target(program->insn_cache, range->from) ==
				    segment->start;
		if (range->to != SP_PC_OUTSIDE)
			segment->fall_through_weight -=
				min(segment->fall_through_weight, range->weight);
	} else if (kind == SP_INSN_JUMP || kind == SP_INSN_JUMP_INDIRECT ||
		   kind == SP_INSN_RETURN) {
		segment->fall_through_weight = 0;
	}
	if (!(range->flags & (SP_BRANCH_CALL | SP_BRANCH_RETURN)) &&
	    sp_functions__find_name(&program->functions, range->from) ==
		    sp_functions__find_name(&program->functions, range->to))
		sp_vec__push(&segments->edges, {
						       .from = from,
						       .to = sp_segments__find(segments, range->to),
						       .weight = range->weight,
					       });
}

void sp_segments__init(struct sp_segments *segments, const struct sp_program *program,
		       const struct sp_counts *counts)
{
	*segments = (struct sp_segments){};
	split_code(segments, program->insn_cache, counts);
	sp_vec__for_each(range, &counts->ranges) {
		if (range->flags & SP_RANGE_VALID)
			add_branch(segments, program, range);
	}
	for (u32 i = 0; i < segments->all.nr; i++) {
		u64 weight = segments->all.v[i].fall_through_weight;

		if (weight)
			sp_vec__push(&segments->edges,
				     { .from = i, .to = i + 1, .weight = weight });
	}
	sp_vec__reserve(&segments->edges, 1);
	sp_vec__sort_by(&segments->edges, to);
}

void sp_segments__exit(struct sp_segments *segments)
{
	sp_vec__free(&segments->all);
	sp_vec__free(&segments->edges);
}
