// SPDX-License-Identifier: GPL-2.0
/*
 * Attribution by pseudo probe. A probe gets the count of each range that covers it, and the copies
 * of a probe are summed. With contexts, a call probe gets the count of the branches from it
 * instead, and the entries of an inlinee count as calls in its parent, since the compiler may not
 * inline it again.
 */
#include "util/sprofgen/gen/attribute.h"
#include "util/sprofgen/gen/coverage.h"
#include "util/sprofgen/profile/passes.h"

/* One node of the probe trees. @is_orphan: it or an ancestor lost its call site. */
struct instance {
	u32 stack, function;
	u32 zero_set;
	bool is_orphan;
};

/* One probe. */
struct probe_info {
	u32 location;  /* 0 if ranges do not count it */
	u32 instance : 30;
	u32 is_entry : 1;
	u32 is_inlined : 1;
};

/* The data of one range that does not depend on the context. */
struct range_info {
	u32 first, end; /* the probes that it covers */
	u32 stack, function; /* of the call probe at its branch, or 0 */
	u32 body, target; /* locations of that call; @target is 0 if no callee */
};

/* Shared by all threads, which only read it. */
struct attribution {
	struct sp_inline_stacks stacks;
	struct sp_profile *profile;
	const struct sp_program *program;
	const struct sp_counts *counts;
	struct instance *instances;
	struct probe_info *probe_infos;
	struct range_info *range_infos;
};

static const struct attribution *get_attribution(const struct sp_inline_stacks *stacks)
{
	return container_of((struct sp_inline_stacks *)stacks, struct attribution, stacks);
}

static struct sp_inline_location locate_call(const struct sp_inline_stacks *stacks, u32 pc)
{
	const struct sp_probe *probe = sp_probes__find_call(&stacks->program->probes, pc);

	if (!probe || get_attribution(stacks)->instances[probe->node].is_orphan)
		return (struct sp_inline_location){};
	return (struct sp_inline_location){
		.inline_stack = get_attribution(stacks)->instances[probe->node].stack,
		.line = probe->index,
	};
}

/* Returns the root of the own function of each symbol, by the symbol's start. */
static struct sp_map index_own_roots(const struct sp_probes *probes)
{
	struct sp_map roots = {};

	for (u32 id = 1; id < probes->nodes.nr; id++) {
		if (probes->nodes.v[id].is_own_function)
			*sp_map__findnew(&roots, probes->nodes.v[id].start) = id;
	}
	return roots;
}

static void build_instances(struct attribution *attribution)
{
	const struct sp_probes *probes = &attribution->program->probes;
	const struct sp_functions *functions = &attribution->program->functions;
	struct sp_inline_stacks *stacks = &attribution->stacks;
	bool distribute = stacks->config->policy->distribute_orphan_probes;
	struct sp_map own_roots = index_own_roots(probes);

	attribution->instances = sp_calloc_dense(probes->nodes.nr, sizeof(struct instance));
	for (u32 id = 1; id < probes->nodes.nr; id++) {
		const struct sp_probe_node *node = &probes->nodes.v[id];
		struct instance *instance = &attribution->instances[id];
		const struct instance *parent = &attribution->instances[node->parent];
		u32 caller = parent->stack, own_root = 0;

		if (distribute && !node->parent && !node->is_own_function)
			own_root = sp_map__get(&own_roots, node->start);
		if (own_root)
			caller = sp_inline_stacks__findnew(stacks, 0, 0, 0,
							   probes->nodes.v[own_root].name);
		if (caller && !node->callsite_index && !distribute)
			instance->stack = sp_inline_stacks__findnew_orphan(stacks, node->name);
		else
			instance->stack = sp_inline_stacks__findnew(
				stacks, caller, node->callsite_index, 0, node->name);
		instance->is_orphan = parent->is_orphan ||
				      (distribute && caller && !node->callsite_index);
		instance->function = parent->function ?:
					     sp_functions__find_name(functions, node->start);
		*sp_vec__get_or_grow(&attribution->profile->checksums, node->name) = node->checksum;
	}
	sp_map__exit(&own_roots);
}

static void build_probe_infos(struct attribution *attribution)
{
	const struct sp_probes *probes = &attribution->program->probes;

	attribution->probe_infos = sp_calloc_dense(probes->by_pc.nr + 1, sizeof(struct probe_info));
	sp_vec__for_each(probe, &probes->by_pc) {
		attribution->probe_infos[probe - probes->by_pc.v] = (struct probe_info){
			.location = sp_profile__findnew_location(attribution->profile, probe->index,
								 probe->discriminator, 0),
			.instance = probe->node,
			.is_entry = probe->index == SP_PROBE_ENTRY,
			.is_inlined = probes->nodes.v[probe->node].parent &&
				      (probes->nodes.v[probe->node].callsite_index ||
				       !attribution->instances[probe->node].is_orphan),
		};
	}
}

/* In each context in which an instance ran, every one of its probes has a count, if only 0. */
static void build_zero_sets(struct attribution *attribution)
{
	const struct sp_probes *probes = &attribution->program->probes;
	u32 *ends = sp_new_array(ends, probes->nodes.nr);
	u32 *locations = sp_new_array(locations, probes->by_pc.nr);

	for (u32 id = 1; id < probes->nodes.nr; id++)
		ends[id] = ends[id - 1] + probes->nodes.v[id - 1].nr_probes;
	for (size_t i = 0; i < probes->by_pc.nr; i++)
		locations[ends[attribution->probe_infos[i].instance]++] =
			attribution->probe_infos[i].location;
	for (u32 id = 1; id < probes->nodes.nr; id++) {
		u32 *instance_locations = locations + ends[id - 1];

		attribution->instances[id].zero_set = sp_profile__findnew_zero_set(
			attribution->profile, instance_locations,
			sp_sort_unique(instance_locations, probes->nodes.v[id].nr_probes));
	}
	free(ends);
	free(locations);
}

static void disable_uncounted_probes(struct attribution *attribution)
{
	const struct sp_program *program = attribution->program;

	sp_vec__for_each(probe, &program->probes.by_pc) {
		if ((probe->is_call && attribution->profile->has_contexts) ||
		    !sp_insn_cache__get_size(program->insn_cache, probe->pc))
			attribution->probe_infos[probe - program->probes.by_pc.v].location = 0;
	}
}

static void resolve_call(struct attribution *attribution, struct range_info *info,
			 const struct sp_branch_range *range)
{
	const struct sp_probe *call =
		sp_probes__find_call(&attribution->program->probes, range->from);
	struct sp_profile *profile = attribution->profile;
	u32 callee = call ? sp_functions__find_callee(&attribution->program->functions, range->to) :
			    0;

	if (!call || (!callee && !profile->has_contexts))
		return;
	info->stack = attribution->instances[call->node].stack;
	info->function = attribution->instances[call->node].function;
	info->body = sp_profile__findnew_location(profile, call->index, 0, 0);
	info->target = callee ? sp_profile__findnew_callsite(profile, info->body, callee) : 0;
}

/* Ranges are sorted by their ends, so one sweep finds the probes of all of them. */
static void build_range_infos(struct attribution *attribution)
{
	const struct sp_probes *probes = &attribution->program->probes;
	const struct sp_counts *counts = attribution->counts;
	u32 end = 0;

	attribution->range_infos = sp_calloc_dense(counts->ranges.nr, sizeof(struct range_info));
	for (u32 id = 1; id < counts->ranges.nr; id++) {
		const struct sp_branch_range *range = &counts->ranges.v[id];
		struct range_info *info = &attribution->range_infos[id];

		while (end < probes->by_pc.nr && probes->by_pc.v[end].pc <= range->from)
			end++;
		info->first = end;
		info->end = end;
		while ((range->flags & SP_RANGE_VALID) && info->first &&
		       probes->by_pc.v[info->first - 1].pc >= range->start)
			info->first--;
		if (range->from >= SP_PC_FIRST && range->to >= SP_PC_FIRST && end &&
		    probes->by_pc.v[end - 1].pc == range->from)
			resolve_call(attribution, info, range);
	}
}

static void count_probe(struct sp_context_resolver *resolver, struct probe_info info, u64 count)
{
	const struct instance *instance =
		&get_attribution(resolver->inline_stacks)->instances[info.instance];
	struct sp_profile *profile = resolver->profile;
	struct sp_node *node;
	u32 id;

	if (!info.location)
		return;
	id = sp_context_resolver__get_node(resolver, instance->stack, instance->function);
	node = sp_profile__get_node(profile, id);
	sp_profile__add_count(profile, id, info.location, count);
	sp_sat_add_to(&node->total_samples, count);
	if (info.is_entry)
		sp_sat_add_to(&node->head_samples, count);
	if (!profile->has_contexts)
		return;
	if (node->zero_set != instance->zero_set)
		sp_profile__add_zero_set(profile, id, instance->zero_set);
	if (info.is_entry && info.is_inlined && node->parent)
		sp_profile__add_call(profile, node->parent, node->location, count);
}

static void count_call(struct sp_context_resolver *resolver, const struct range_info *info,
		       u64 count)
{
	struct sp_profile *profile = resolver->profile;
	u32 node = sp_context_resolver__get_node(resolver, info->stack, info->function);

	if (info->target)
		sp_profile__add_count(profile, node, info->target, count);
	if (!profile->has_contexts)
		count = 0;
	sp_profile__add_count(profile, node, info->body, count);
	sp_sat_add_to(&profile->nodes.v[node].total_samples, count);
}

/* Returns the data of the entry that is @quarters / 4 of the look-ahead distance after @entry. */
static const struct range_info *get_range_info_ahead(const struct attribution *attribution,
						     const struct sp_entry *entry, int quarters)
{
	u64 key = entry[quarters * SP_GROUP_LOOKAHEAD / 4].key;

	return &attribution->range_infos[sp_context_key__range(key)];
}

/* A large program's tables exceed the cache. Each step prefetches what the next one reads. */
static __always_inline void prefetch_ranges(const struct sp_context_resolver *resolver,
					    const struct sp_entry *entry)
{
	const struct attribution *attribution = get_attribution(resolver->inline_stacks);
	const struct instance *instances = attribution->instances;
	const struct probe_info *probe_infos = attribution->probe_infos;
	const struct range_info *info = get_range_info_ahead(attribution, entry, 3);

	__builtin_prefetch(get_range_info_ahead(attribution, entry, 4));
	__builtin_prefetch(&probe_infos[info->first]);
	__builtin_prefetch(&probe_infos[info->end]);
	sp_context_resolver__prefetch(resolver, info->stack);
	/* The instances of a range are adjacent, so the first and the last are enough. */
	info = get_range_info_ahead(attribution, entry, 2);
	__builtin_prefetch(&instances[probe_infos[info->first].instance]);
	__builtin_prefetch(&instances[probe_infos[info->end].instance]);
	info = get_range_info_ahead(attribution, entry, 1);
	sp_context_resolver__prefetch(resolver, instances[probe_infos[info->first].instance].stack);
	sp_context_resolver__prefetch(resolver, instances[probe_infos[info->end].instance].stack);
}

static void count_zeroes(struct sp_context_resolver *resolver)
{
	const struct attribution *attribution = get_attribution(resolver->inline_stacks);
	const struct sp_program *program = attribution->program;
	bool *executed = sp_find_executed_functions(program, attribution->counts);

	for (size_t i = 0; i < program->probes.by_pc.nr; i++) {
		u32 pc = program->probes.by_pc.v[i].pc;

		if (executed[sp_functions__find_name(&program->functions, pc)])
			count_probe(resolver, attribution->probe_infos[i], 0);
	}
	free(executed);
}

static void count_groups(struct sp_context_resolver *resolver, struct sp_context_iter *iter)
{
	const struct attribution *attribution = get_attribution(resolver->inline_stacks);
	struct sp_context_group group;

	while (sp_context_iter__next(iter, &group)) {
		sp_context_resolver__enter(resolver, &group);
		sp_context_group__for_each(entry, &group) {
			const struct range_info *info =
				&attribution->range_infos[sp_context_key__range(entry->key)];

			prefetch_ranges(resolver, entry);
			for (u32 i = info->first; i < info->end; i++)
				count_probe(resolver, attribution->probe_infos[i], entry->value);
			if (info->stack)
				count_call(resolver, info, entry->value);
		}
	}
	if (!resolver->profile->has_contexts)
		count_zeroes(resolver);
}

void sp_attribute_by_probe(struct sp_profile *profile, const struct sp_program *program,
			   struct sp_context_groups *groups, const struct sp_gen_config *config)
{
	struct attribution attribution = {
		.profile = profile,
		.program = program,
		.counts = groups->counts,
	};

	sp_inline_stacks__init(&attribution.stacks, profile, program, groups->counts, config);
	attribution.stacks.locate = locate_call;
	build_instances(&attribution);
	build_probe_infos(&attribution);
	if (profile->has_contexts)
		build_zero_sets(&attribution);
	disable_uncounted_probes(&attribution);
	build_range_infos(&attribution);
	/* The instructions are no longer needed, and the context tree needs their memory. */
	if (profile->has_contexts)
		sp_insn_cache__clear(program->insn_cache);
	sp_attribute_in_shards(&attribution.stacks, groups, count_groups);
	if (config->policy->distribute_orphan_probes)
		sp_profile__distribute_orphans(profile);

	sp_inline_stacks__exit(&attribution.stacks);
	free(attribution.probe_infos);
	free(attribution.instances);
	free(attribution.range_infos);
}
