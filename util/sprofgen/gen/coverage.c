// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/coverage.h"

#include <linux/bitmap.h>

void sp_list_sampled_pcs(struct sp_pc_set *pcs, const struct sp_counts *counts,
			 const struct sp_image *image)
{
	unsigned long *seen = sp_new_array(seen, BITS_TO_LONGS(image->pc_limit));

	sp_vec__for_each(range, &counts->ranges) {
		if (!range->weight)
			continue;
		if (range->flags & SP_RANGE_VALID)
			__set_bit(range->start, seen);
		if (range->to != SP_PC_OUTSIDE || (range->flags & SP_RANGE_VALID))
			__set_bit(range->from, seen);
		__set_bit(range->to, seen);
	}
	sp_vec__for_each(context, &counts->contexts) {
		if (context->call < SP_CALL_NAMED)
			__set_bit(context->call, seen);
	}
	sp_map__for_each(entry, &counts->ip_counts)
		__set_bit(sp_context_key__pc(entry->key), seen);
	pcs->nr = 0;
	for (u32 pc = SP_PC_FIRST;
	     (pc = find_next_bit(seen, image->pc_limit, pc)) < image->pc_limit; pc++)
		sp_vec__push(pcs, pc);
	free(seen);
}

bool *sp_find_executed_functions(const struct sp_program *program, const struct sp_counts *counts)
{
	bool *executed = sp_new_array(executed, sp_string_pool__id_limit(&program->names));

	sp_vec__for_each(range, &counts->ranges) {
		if ((range->flags & SP_RANGE_VALID) && range->weight)
			executed[sp_functions__find_name(&program->functions, range->start)] = true;
	}
	executed[0] = false;
	return executed;
}

static bool has_probes_or_lines(const struct sp_program *program,
				const struct sp_function *function)
{
	const struct sp_probe *probe;

	if (!program->by_probes)
		return function->has_dwarf;
	probe = sp_vec__find_le(&program->probes.by_pc, pc, function->end - 1);
	return probe && probe->pc >= function->start;
}

struct sp_range_totals sp_sum_range_totals(const struct sp_program *program,
					   const struct sp_counts *counts)
{
	DECLARE_VEC(struct { u32 start, end; }) extents = {};
	struct sp_range_totals totals = {};

	for (size_t i = 0; program && i < program->functions.nr; i++) {
		const struct sp_function *function = &program->functions.v[i];

		if (has_probes_or_lines(program, function))
			sp_vec__push(&extents, { .start = function->start, .end = function->end });
	}
	sp_vec__for_each(range, &counts->ranges) {
		typeof(extents.v) extent = sp_vec__find_le(&extents, start, range->start);
		bool is_attributed = !program || (extent && range->start < extent->end);

		if (range->flags & SP_RANGE_INVALID)
			sp_sat_add_to(&totals.invalid, range->weight);
		else if (range->flags & SP_RANGE_VALID)
			sp_sat_add_to(is_attributed ? &totals.counted : &totals.unattributed,
				      range->weight);
	}
	sp_vec__free(&extents);
	return (struct sp_range_totals){
		.counted = sp_counts__weight_to_samples(counts, totals.counted),
		.invalid = sp_counts__weight_to_samples(counts, totals.invalid),
		.unattributed = sp_counts__weight_to_samples(counts, totals.unattributed),
	};
}
