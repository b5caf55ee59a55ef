// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/preinline/function-sizes.h"

#include "util/sprofgen/profile/passes.h"
#include "util/sprofgen/program/discriminator.h"

static u32 hash_frame(u32 parent, const struct sp_line_location *frame)
{
	return sp_hash3(parent, frame->callee, frame->line ^ frame->discriminator << 16);
}

static bool is_child(const struct sp_size_node *size, u32 parent,
		     const struct sp_line_location *frame)
{
	return size->parent == parent && !memcmp(&size->frame, frame, sizeof(*frame));
}

static u32 findnew_child(struct sp_function_sizes *sizes, u32 parent, struct sp_line_location frame)
{
	u32 id = sp_index__intern(&sizes->index, hash_frame(parent, &frame), candidate,
				  is_child(&sizes->nodes.v[candidate], parent, &frame));
	u32 first;

	if (id < sizes->nodes.nr)
		return id;
	sp_vec__push(&sizes->nodes, { .parent = parent, .frame = frame });
	first = sizes->nodes.v[parent].first_child;
	if (!first ||
	    sp_profile__get_sibling_key(sizes->profile, &frame) <
		    sp_profile__get_sibling_key(sizes->profile, &sizes->nodes.v[first].frame))
		sizes->nodes.v[parent].first_child = id;
	return id;
}

static void add_bytes(struct sp_function_sizes *sizes, u32 id, u32 bytes)
{
	sizes->nodes.v[id].bytes += bytes;
	sizes->nodes.v[id].has_size = true;
}

static struct sp_line_location get_caller_frame(const struct sp_function_sizes *sizes,
						const struct sp_scope *scope,
						const struct sp_scope *parent)
{
	u32 discriminator = scope->call.discriminator;

	if (sizes->profile->by_probes)
		return (struct sp_line_location){ sp_discriminator__get_probe_index(discriminator),
						  0, parent->name };
	return sp_scope__get_line_location(parent, &scope->call, !sizes->profile->flow_sensitive);
}

static void measure_scopes(struct sp_function_sizes *sizes, const struct sp_program *program,
			   const bool *measured)
{
	const struct sp_dwarf *dwarf = &program->dwarf;
	u32 *bytes = sp_new_array(bytes, dwarf->scopes.nr);

	sp_vec__for_each(function, &program->functions) {
		for (size_t i = sp_dwarf__first_line_range(dwarf, function->start);
		     measured[function->name] && i < dwarf->line_ranges.nr &&
		     dwarf->line_ranges.v[i].start < function->end;
		     i++)
			bytes[dwarf->line_ranges.v[i].scope] +=
				dwarf->line_ranges.v[i].end - dwarf->line_ranges.v[i].start;
	}
	for (u32 i = 1; i < dwarf->scopes.nr; i++) {
		const struct sp_scope *scope = &dwarf->scopes.v[i];
		u32 id;

		if (!bytes[i])
			continue;
		id = findnew_child(sizes, 0, (struct sp_line_location){ .callee = scope->name });
		for (; scope->parent; scope = &dwarf->scopes.v[scope->parent])
			id = findnew_child(sizes, id,
					   get_caller_frame(sizes, scope,
							    &dwarf->scopes.v[scope->parent]));
		add_bytes(sizes, id, bytes[i]);
	}
	free(bytes);
}

/*
 * An instance that has probes but no code was optimized away, and has size 0. Without DWARF, the
 * code from a probe up to the next one is attributed to that probe.
 */
static void measure_probes(struct sp_function_sizes *sizes, const struct sp_program *program,
			   const bool *measured, bool use_dwarf)
{
	const struct sp_probes *probes = &program->probes;
	u32 *bytes = sp_new_array(bytes, probes->nodes.nr);
	bool is_measured = false;

	sp_vec__for_each(function, &program->functions) {
		u32 end = function->end;

		for (size_t i = sp_vec__lower_bound(&probes->by_pc, pc, end);
		     !(use_dwarf && function->has_dwarf) && i-- &&
		     probes->by_pc.v[i].pc >= function->start;
		     end = probes->by_pc.v[i].pc)
			bytes[probes->by_pc.v[i].node] += end - probes->by_pc.v[i].pc;
	}
	for (u32 i = 1; i < probes->nodes.nr; i++) {
		const struct sp_probe_node *node = &probes->nodes.v[i];
		u32 id;

		if (!node->parent)
			is_measured =
				measured[sp_functions__find_name(&program->functions, node->start)];
		if (!is_measured || !node->nr_probes)
			continue;
		id = findnew_child(sizes, 0, (struct sp_line_location){ .callee = node->name });
		for (; node->parent; node = &probes->nodes.v[node->parent])
			id = findnew_child(
				sizes, id,
				(struct sp_line_location){ node->callsite_index, 0,
							   probes->nodes.v[node->parent].name });
		add_bytes(sizes, id, bytes[i]);
	}
	free(bytes);
}

void sp_function_sizes__init(struct sp_function_sizes *sizes, const struct sp_profile *profile,
			     const struct sp_program *program, const struct sp_pc_set *sampled,
			     bool use_dwarf)
{
	bool *measured = sp_new_array(measured, sp_string_pool__id_limit(&program->names));

	*sizes = (struct sp_function_sizes){ .profile = profile };
	sp_vec__get_or_grow(&sizes->nodes, 0);
	sp_vec__for_each(function, &program->functions)
		measured[function->name] |=
			sp_pc_set__intersects(sampled, function->start, function->end);
	if (use_dwarf)
		measure_scopes(sizes, program, measured);
	measure_probes(sizes, program, measured, use_dwarf);
	free(measured);
}

void sp_function_sizes__exit(struct sp_function_sizes *sizes)
{
	sp_vec__free(&sizes->nodes);
	sp_index__exit(&sizes->index);
}

u32 sp_function_sizes__get(const struct sp_function_sizes *sizes, u32 node)
{
	const struct sp_profile *profile = sizes->profile;
	const struct sp_size_node *best = NULL;
	u32 id = 0, location = 0;

	for (; node; node = profile->nodes.v[node].parent) {
		struct sp_line_location frame = profile->locations.v[location];
		u32 child;

		frame.callee = sp_profile__get_name(profile, node);
		child = sp_index__find(&sizes->index, hash_frame(id, &frame), candidate,
				       is_child(&sizes->nodes.v[candidate], id, &frame));
		if (!child)
			break;
		id = child;
		if (sizes->nodes.v[id].has_size)
			best = &sizes->nodes.v[id];
		location = profile->nodes.v[node].location;
	}
	for (; id && !best; id = sizes->nodes.v[id].first_child) {
		if (sizes->nodes.v[id].has_size)
			best = &sizes->nodes.v[id];
	}
	return best ? best->bytes : 0;
}
