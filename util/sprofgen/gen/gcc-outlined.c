// SPDX-License-Identifier: GPL-2.0
/* The counts of inlined instances that GCC looks up as out-of-line functions. */
#include "util/sprofgen/gen/gcc-counts.h"
#include "util/sprofgen/program/discriminator.h"

struct instance_entry {
	u32 pc;
	u32 index; /* in sp_gcc_scopes.outlined */
	u64 back_edge_weight;
};

static bool is_in_scope(const struct sp_dwarf *dwarf, u32 pc, u32 scope)
{
	u32 id = sp_dwarf__find_scope(dwarf, pc);

	while (id > scope)
		id = dwarf->scopes.v[id].parent;
	return id == scope;
}

/* An instance is entered each time its first instruction runs, except through its own back edge. */
static void compute_weights(struct sp_gcc_scopes *gcc, const struct sp_counts *counts)
{
	const struct sp_dwarf *dwarf = &gcc->program->dwarf;
	DECLARE_VEC(struct instance_entry) entries = {};

	for (u32 i = 0; i < gcc->outlined.nr; i++)
		sp_vec__push(&entries, { .pc = dwarf->origins.v[gcc->outlined.v[i].scope].entry,
					 .index = i });
	sp_vec__sort_by(&entries, pc);
	sp_vec__for_each(range, &counts->ranges) {
		if (!(range->flags & SP_RANGE_VALID))
			continue;
		for (size_t i = sp_vec__lower_bound(&entries, pc, range->start);
		     i < entries.nr && entries.v[i].pc <= range->from; i++)
			sp_sat_add_to(&gcc->outlined.v[entries.v[i].index].weight, range->weight);
		for (size_t i = sp_vec__lower_bound(&entries, pc, range->to);
		     i < entries.nr && entries.v[i].pc == range->to; i++) {
			u32 scope = gcc->outlined.v[entries.v[i].index].scope;

			if (range->from >= range->to && is_in_scope(dwarf, range->from, scope))
				sp_sat_add_to(&entries.v[i].back_edge_weight, range->weight);
		}
	}
	sp_vec__for_each(entry, &entries) {
		u64 *weight = &gcc->outlined.v[entry->index].weight;

		*weight -= min(*weight, entry->back_edge_weight);
	}
	sp_vec__free(&entries);
}

static void add_subtree(struct sp_profile *profile, u32 to, u32 from)
{
	sp_sat_add_to(&profile->nodes.v[to].total_samples, profile->nodes.v[from].total_samples);
	for (u32 i = 0; i < profile->nodes.v[from].nr; i++) {
		struct sp_record record = profile->nodes.v[from].records[i];

		if (record.has_count)
			sp_profile__add_count(profile, to, record.location, record.count);
		if (record.child)
			add_subtree(profile,
				    sp_profile__findnew_child(profile, to, record.location),
				    record.child);
	}
}

static void emit_outlined(const struct sp_gcc_scopes *gcc, struct sp_profile *profile)
{
	for (u32 id = 1, nr = profile->nodes.nr; id < nr; id++) {
		u32 name = sp_profile__get_name(profile, id);

		if (profile->nodes.v[id].parent && gcc->emit_outlined[name])
			add_subtree(profile, sp_profile__findnew_root(profile, name), id);
	}
}

void sp_gcc_scopes__count_outlined(struct sp_gcc_scopes *gcc, const struct sp_counts *counts,
				   struct sp_context_resolver *resolver, const u32 *scope_stacks)
{
	const struct sp_scope *scopes = gcc->program->dwarf.scopes.v;
	struct sp_profile *profile = resolver->profile;

	compute_weights(gcc, counts);
	sp_vec__for_each(call, &gcc->outlined) {
		const struct sp_scope *scope = &scopes[call->scope];
		struct sp_line_location at =
			sp_scope__get_line_location(&scopes[call->caller], &scope->call, false);
		u32 location = sp_profile__findnew_location(profile, at.line, at.discriminator, 0);
		u64 count = call->weight / (counts->period_gcd ?: 1);
		struct sp_record *body;
		u32 node;

		if (!count)
			continue;
		node = sp_profile__findnew_root(profile, scope->name);
		sp_sat_add_to(&profile->nodes.v[node].head_samples, count);
		node = sp_context_resolver__get_node(resolver, scope_stacks[call->caller], 0);
		body = sp_profile__findnew_record(profile, node, location);
		body->count = max(body->count, count);
		body->has_count = true;
	}
	emit_outlined(gcc, profile);
}
