// SPDX-License-Identifier: GPL-2.0
/*
 * Flow conservation in a profile, which has no edges of its own. A block keeps those
 * that were measured, and takes its count from the profile. Calls are checked against
 * the entries of their callees.
 */
#include "util/sprofgen/analysis/consistency.h"
#include "util/sprofgen/binary/suffixes.h"
#include "util/sprofgen/program/discriminator.h"

static u32 intern_location(struct sp_consistency *consistency, u32 name, u32 line,
			   u32 discriminator)
{
	const struct sp_checked_location *all = consistency->locations.v;
	u32 id = sp_index__intern(&consistency->location_index, sp_hash3(name, line, discriminator),
				  known,
				  all[known].name == name && all[known].line == line &&
					  all[known].discriminator == discriminator);

	if (id == consistency->locations.nr)
		sp_vec__push(&consistency->locations,
			     { .name = name, .line = line, .discriminator = discriminator });
	return id;
}

/* The counts of a probe's copies are summed. */
static u32 add_probe_locations(struct sp_consistency *consistency, const struct sp_block *block,
			       double count)
{
	const struct sp_probes *probes = &consistency->program->probes;
	u32 first = 0;

	for (size_t i = sp_vec__lower_bound(&probes->by_pc, pc, block->start);
	     i < probes->by_pc.nr && probes->by_pc.v[i].pc < block->end; i++) {
		const struct sp_probe *probe = &probes->by_pc.v[i];
		u32 id;

		if (probe->is_call)
			continue;
		id = intern_location(consistency, probes->nodes.v[probe->node].name, probe->index,
				     probe->discriminator);
		consistency->locations.v[id].expected += count;
		first = first ?: id;
	}
	return first;
}

/* A line runs at least as often as any of its copies. */
static u32 add_line_location(struct sp_consistency *consistency, const struct sp_block *block,
			     double count)
{
	const struct sp_program *program = consistency->program;
	const struct sp_line_range *line_range =
		sp_dwarf__find_line_range(&program->dwarf, block->last);
	u32 name = line_range ? program->dwarf.scopes.v[line_range->scope].name : 0, id;
	const char *text = sp_string_pool__get(&program->names, name);
	struct sp_line_location line_location;

	if (!name || text[sp_name__coroutine_len(text)])
		return 0;
	line_location = sp_scope__get_line_location(&program->dwarf.scopes.v[line_range->scope],
						    &line_range->source,
						    !program->symbols.flow_sensitive);
	id = intern_location(consistency, name, line_location.line, line_location.discriminator);
	consistency->locations.v[id].expected = max(consistency->locations.v[id].expected, count);
	return id;
}

u32 sp_consistency__add_block_locations(struct sp_consistency *consistency,
					const struct sp_block *block, double count)
{
	if (consistency->program->by_probes)
		return add_probe_locations(consistency, block, count);
	return add_line_location(consistency, block, count);
}

/* Callbacks, and calls from code without a location in the profile, count only as entries. */
static void add_entry_surpluses(struct sp_consistency *consistency)
{
	const struct sp_program *program = consistency->program;

	sp_vec__for_each(range, &consistency->counts->ranges) {
		u32 callee = sp_functions__find_callee(&program->functions, range->to);

		if (!callee)
			continue;
		if (program->by_probes ? !sp_probes__find_call(&program->probes, range->from) :
					 !sp_dwarf__find_line_range(&program->dwarf, range->from))
			*sp_vec__get_or_grow(&consistency->entry_surplus, callee) += range->weight;
	}
}

struct profile_check {
	struct sp_consistency *consistency;
	const struct sp_profile *profile;
	double unit;
	struct {
		u64 entries, calls, estimated;
	} *functions; /* by name */
	DECLARE_VEC(u64) location_counts;	  /* by location */
};

static void add_call(struct profile_check *check, u32 name, const struct sp_record *record)
{
	const struct sp_profile *profile = check->profile;
	u32 callee = profile->locations.v[record->location].callee;
	const struct sp_node *child = sp_profile__get_node(profile, record->child);
	double count = record->count * check->unit;

	sp_sat_add_to(&check->functions[callee].calls, record->count);
	if (!record->child || !profile->has_contexts)
		return;
	/* Compressed recursion gives a context more entries than this call, but never fewer. */
	if (profile->by_probes)
		sp_consistency__compare(check->consistency, name, SP_FLOW_OUT, count,
					min(count, child->head_samples * check->unit));
	else if (!child->head_samples)
		sp_sat_add_to(&check->functions[callee].estimated, record->count);
}

static void add_node(struct profile_check *check, u32 id)
{
	const struct sp_profile *profile = check->profile;
	const struct sp_node *node = sp_profile__get_node(profile, id);
	u32 name = sp_profile__get_name(profile, id);

	if (profile->has_contexts || !node->parent)
		sp_sat_add_to(&check->functions[name].entries, node->head_samples);
	sp_node__for_each_record(record, node) {
		const struct sp_line_location *line_location =
			&profile->locations.v[record->location];

		if (record->count && line_location->callee)
			add_call(check, name, record);
		else if (record->count)
			sp_sat_add_to(
				sp_vec__get_or_grow(&check->location_counts,
						    intern_location(check->consistency, name,
								    line_location->line,
								    line_location->discriminator)),
				record->count);
	}
}

void sp_consistency__check_profile(struct sp_consistency *consistency, const char *stage,
				   const struct sp_profile *profile)
{
	struct profile_check check = {
		.consistency = consistency,
		.profile = profile,
		.unit = consistency->counts->period_gcd ?: 1,
	};
	u32 nr_names = sp_string_pool__id_limit(profile->names);
	bool is_first_profile = !consistency->attributed;

	sp_consistency__begin_stage(consistency, stage);
	check.functions = sp_new_array(check.functions, nr_names);
	sp_profile__for_each_sampled(id, profile)
		add_node(&check, id);
	for (u32 id = 1; id < consistency->locations.nr; id++) {
		struct sp_checked_location *location = &consistency->locations.v[id];

		location->actual = *sp_vec__get_or_grow(&check.location_counts, id) * check.unit;
		if (is_first_profile && !profile->by_probes)
			location->expected = max(location->expected, location->actual);
	}
	consistency->attributed = true;
	sp_consistency__compare_blocks(consistency);

	if (is_first_profile)
		add_entry_surpluses(consistency);
	for (u32 name = 1; name < nr_names; name++) {
		double *surplus = sp_vec__get_or_grow(&consistency->entry_surplus, name);
		double entries = check.functions[name].entries * check.unit;
		double calls = check.functions[name].calls * check.unit;

		/* In a line-based profile, an inlinee has estimated calls and no entries. */
		if (is_first_profile)
			*surplus -= check.functions[name].estimated * check.unit;
		if (entries || calls)
			sp_consistency__compare(consistency, name, SP_FLOW_IN,
						entries - min(*surplus, 0.0),
						calls + max(*surplus, 0.0));
	}
	sp_consistency__end_stage(consistency);
	sp_vec__free(&check.location_counts);
	free(check.functions);
}
