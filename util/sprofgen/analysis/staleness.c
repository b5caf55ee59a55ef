// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/analysis/staleness.h"

#include "util/sprofgen/analysis/name-matching.h"
#include "util/sprofgen/base/demangle.h"

struct checker {
	struct sp_staleness *staleness;
	struct sp_code_comparison comparison;
	const struct sp_profile *profile;
};

static enum sp_stale_cause get_name_cause(const struct checker *checker, u32 name,
					  enum sp_name_match match, bool keeps_unique_suffixes)
{
	const char *old_name = sp_string_pool__get(checker->profile->names, name);
	const char *new_name = sp_string_pool__get(&checker->comparison.outline->program->names,
						   checker->comparison.binary_names[name]);
	bool has_suffix = strstr(new_name, SP_UNIQUE_SUFFIX);

	if (match == SP_MATCH_NONE)
		return SP_STALE_REMOVED;
	if (match == SP_MATCH_AMBIGUOUS)
		return SP_STALE_AMBIGUOUS;
	if (match == SP_MATCH_EXACT)
		return has_suffix && !keeps_unique_suffixes ? SP_STALE_SUFFIX_FLAG : SP_STALE_NONE;
	if (strstr(old_name, SP_UNIQUE_SUFFIX))
		return SP_STALE_UNIQUE_SUFFIX;
	if (has_suffix)
		return keeps_unique_suffixes ? SP_STALE_UNIQUE_SUFFIX : SP_STALE_NONE;
	return SP_STALE_RUST_HASH;
}

/* Returns a hash of the demangled @name without its parameters. */
static u64 hash_qualified_name(const char *name)
{
	char *demangled = sp_demangle(name);
	u64 hash = sp_compute_guid(demangled, sp_demangled_name__get_base_len(demangled));

	free(demangled);
	return hash;
}

/* Finds the removed functions for which the binary has another mangling, without a profile. */
static void find_changed_signatures(struct checker *checker)
{
	const struct sp_binary_outline *outline = checker->comparison.outline;
	const struct sp_function_index *index = checker->staleness->index;
	struct sp_stale_function *functions = checker->staleness->functions;
	bool *has_profile = sp_new_array(has_profile, outline->functions.roots.nr);
	struct sp_map removed = {};

	for (u32 name = 1; name < index->nr_names; name++) {
		bool is_removed = functions[name].cause == SP_STALE_REMOVED &&
				  index->functions[name].nr_instances;
		u64 hash = is_removed ?
				   hash_qualified_name(
					   sp_string_pool__get(checker->profile->names, name)) :
				   0;

		has_profile[functions[name].binary_name] = true;
		if (hash)
			*sp_map__findnew(&removed, hash) = name;
	}
	for (u32 function = 1; removed.nr && function < outline->functions.roots.nr; function++) {
		u32 name;

		if (has_profile[function] || !sp_binary_outline__has_function(outline, function))
			continue;
		name = sp_map__get(&removed, hash_qualified_name(sp_string_pool__get(
						     &outline->program->names, function)));
		if (name) {
			functions[name].cause = SP_STALE_SIGNATURE;
			functions[name].binary_name = function;
		}
	}
	sp_map__exit(&removed);
	free(has_profile);
}

static bool is_changed_line(const struct sp_stale_function *function, u32 line)
{
	return line >= function->changed_line && !sp_line_offset__is_wrapped(line);
}

/* Returns the part of the samples of @node that is on changed lines, in proportion to counts. */
static u64 get_changed_samples(const struct checker *checker, u32 node,
			       const struct sp_stale_function *function)
{
	u64 total = 0, changed = 0;

	sp_node__for_each_record(record, sp_profile__get_node(checker->profile, node)) {
		const struct sp_line_location *location =
			&checker->profile->locations.v[record->location];

		if (location->callee)
			continue;
		sp_sat_add_to(&total, record->count);
		if (is_changed_line(function, location->line))
			sp_sat_add_to(&changed, record->count);
	}
	return changed ? sp_scale_count(checker->staleness->index->node_samples[node], changed,
					total) :
			 0;
}

/* Returns whether the compiler finds no call for the inlinee at @call in @function. */
static bool is_lost_call(struct checker *checker, const struct sp_stale_function *function,
			 const struct sp_line_location *call)
{
	u32 callee = checker->comparison.binary_names[call->callee];

	return is_changed_line(function, call->line) &&
	       !(callee && sp_binary_outline__has_call(checker->comparison.outline,
						       function->binary_name, call->line, callee));
}

/* Returns whether the compiler ignores all of the instance @node of @function. */
static bool is_rejected(struct checker *checker, u32 node, struct sp_stale_function *function)
{
	if (function->cause != SP_STALE_NONE && function->cause != SP_STALE_LINES &&
	    function->cause != SP_STALE_CHECKSUM)
		return true;
	if (!checker->profile->by_probes ||
	    sp_code_comparison__has_same_checksum(&checker->comparison, node,
						  function->binary_name))
		return false;
	function->cause = SP_STALE_CHECKSUM;
	return true;
}

/*
 * Counts the samples of @node and its descendants. @culprit is the caller that loses them, if any.
 */
static void count_samples(struct checker *checker, u32 node, struct sp_stale_function *culprit)
{
	const struct sp_profile *profile = checker->profile;
	struct sp_staleness *staleness = checker->staleness;
	struct sp_stale_function *function =
		&staleness->functions[sp_profile__get_name(profile, node)];
	u64 samples = staleness->index->node_samples[node], lost = 0;

	if (!culprit && sp_function_index__has_node(staleness->index, node) &&
	    is_rejected(checker, node, function))
		culprit = function;
	if (culprit)
		lost = samples;
	else if (function->cause == SP_STALE_LINES)
		lost = get_changed_samples(checker, node, function);
	sp_sat_add_to(&(culprit ?: function)->samples, lost);
	sp_sat_add_to(&staleness->matched_samples, samples - lost);

	sp_node__for_each_record(record, sp_profile__get_node(profile, node)) {
		u32 child = sp_record__get_counted_child(record, profile);

		if (!child)
			continue;
		/* The compiler adds a context that it cannot reach to the callee's base profile. */
		if (profile->has_contexts)
			count_samples(checker, child, NULL);
		else if (!culprit &&
			 is_lost_call(checker, function, &profile->locations.v[record->location]))
			count_samples(checker, child, function);
		else
			count_samples(checker, child, culprit);
	}
}

static void check_code(struct checker *checker, u32 name)
{
	struct sp_stale_function *function = &checker->staleness->functions[name];

	if (function->cause || !checker->staleness->index->functions[name].nr_instances)
		return;
	if (!checker->profile->by_probes) {
		function->changed_line = sp_code_comparison__find_changed_line(
			&checker->comparison, name, function->binary_name);
		if (function->changed_line != SP_NO_CHANGED_LINE)
			function->cause = SP_STALE_LINES;
	} else if (!checker->comparison.outline->program->by_probes) {
		function->cause = SP_STALE_NO_PROBES;
	}
}

/* Returns whether the profile has @name only at the top level, and the binary only inlined. */
static bool is_newly_inlined(const struct checker *checker, u32 name)
{
	const struct sp_profile *profile = checker->profile;
	u32 root = name < profile->roots.nr ? profile->roots.v[name] : 0;

	return checker->staleness->index->functions[name].nr_instances == 1 &&
	       (profile->nodes.v[root].flags & (SP_NODE_SAMPLED | SP_NODE_WAS_INLINED)) ==
		       SP_NODE_SAMPLED &&
	       !sp_binary_outline__has_body(checker->comparison.outline,
					    checker->staleness->functions[name].binary_name);
}

void sp_staleness__init(struct sp_staleness *staleness, const struct sp_function_index *index,
			struct sp_binary_outline *outline, bool keeps_unique_suffixes)
{
	struct checker checker = { .staleness = staleness, .profile = index->profile };
	struct sp_entries inlined = {};
	u8 *matches;

	*staleness = (struct sp_staleness){
		.index = index,
		.functions = sp_calloc(index->nr_names, sizeof(struct sp_stale_function)),
	};
	sp_code_comparison__init(&checker.comparison, index, outline);
	matches = sp_match_names(&checker.comparison);
	for (u32 name = 1; name < index->nr_names; name++) {
		staleness->functions[name] = (struct sp_stale_function){
			.cause = get_name_cause(&checker, name, matches[name],
						keeps_unique_suffixes),
			.binary_name = checker.comparison.binary_names[name],
			.changed_line = SP_NO_CHANGED_LINE,
		};
		check_code(&checker, name);
	}
	find_changed_signatures(&checker);
	sp_vec__for_each(root, &index->profile->roots) {
		if (*root)
			count_samples(&checker, *root, NULL);
	}
	for (u32 name = 1; name < index->nr_names; name++) {
		struct sp_stale_function *function = &staleness->functions[name];

		if (!function->cause && is_newly_inlined(&checker, name)) {
			function->cause = SP_STALE_INLINED;
			function->samples = index->functions[name].samples;
		}
		if (function->cause && index->functions[name].nr_instances)
			sp_vec__push(function->cause == SP_STALE_INLINED ? &inlined :
									   &staleness->reported,
				     { .key = function->samples, .value = name });
	}
	sp_sort_names_by_key(&staleness->reported, index->profile->names);
	sp_sort_names_by_key(&inlined, index->profile->names);
	sp_vec__for_each(entry, &inlined)
		sp_vec__push(&staleness->reported, *entry);
	sp_vec__free(&inlined);
	sp_code_comparison__exit(&checker.comparison);
	free(matches);
}

void sp_staleness__exit(struct sp_staleness *staleness)
{
	free(staleness->functions);
	sp_vec__free(&staleness->reported);
}
