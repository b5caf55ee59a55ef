// SPDX-License-Identifier: GPL-2.0
/*
 * Names and stems are compared by GUID, which also works for a profile with MD5 names. Many
 * functions can have one stem: static functions of several files, and the instantiations of a
 * generic Rust function. They are distinguished by their callers, and then by their code.
 */
#include "util/sprofgen/analysis/name-matching.h"

#include <linux/ctype.h>
#include <linux/string.h>

/* A legacy Rust symbol ends with "17h", 16 hexadecimal digits and "E". */
#define RUST_HASH_PREFIX "17h"
#define RUST_HASH_LEN 20
/* Bounds the quadratic cost of comparing the code of all functions with one stem. */
#define MAX_CANDIDATES 64

/**
 * struct matcher - The state of matching.
 * @comparison: The input, and the result in its @binary_names.
 * @matches: By profile name: enum sp_name_match.
 * @profile_stems: By profile name, unless it matches exactly: the GUID of its stem.
 * @candidates: By binary name: the functions that no name matches exactly.
 * @first_candidates: Maps the GUID of a stem to the first of its candidates.
 * @worklist: The matched profile names whose callees have not been visited.
 * @stem: Scratch space.
 */
struct matcher {
	struct sp_code_comparison *comparison;
	u8 *matches;
	u64 *profile_stems;
	struct candidate {
		u64 stem;
		u32 next;
		bool is_matched;
	} *candidates;
	struct sp_map first_candidates;
	DECLARE_VEC(u32) worklist;
	struct sp_buffer stem;
};

/* Omits the crate disambiguators, "Cs<base 62>_", and the back references that they shift. */
static void append_rust_v0_stem(struct sp_buffer *stem, const char *c, const char *end)
{
	while (c < end) {
		const char *start = c++;

		if (isdigit(*start)) {
			char *identifier;
			size_t len = strtoul(start, &identifier, 10);

			/*
			 * An underscore separates the length from an identifier that starts with
			 * one.
			 */
			c = min_t(const char *, identifier, end);
			if (len && c < end && *c == '_')
				c++;
			c += min(len, (size_t)(end - c));
		} else if (*start == 'B' || (*start == 'C' && *c == 's')) {
			c = memchr(c, '_', end - c) ?: end;
			sp_vec__push(stem, *start);
			continue;
		} else if (*start == 's' || *start == 'L' || *start == 'G') {
			/*
			 * Another disambiguator, a lifetime or a binder, whose digits are no
			 * length.
			 */
			const char *terminator = c;

			while (terminator < end && terminator - c < 2 && isalnum(*terminator))
				terminator++;
			if (terminator < end && *terminator == '_')
				c = terminator + 1;
		}
		sp_buffer__append(stem, start, c - start);
	}
}

void sp_get_name_stem(struct sp_buffer *stem, const char *name, size_t len)
{
	const char *end = memmem(name, len, SP_UNIQUE_SUFFIX, strlen(SP_UNIQUE_SUFFIX)) ?:
				name + len;

	stem->nr = 0;
	if (strstarts(name, "_R") && isupper(name[2])) {
		append_rust_v0_stem(stem, name, end);
		return;
	}
	if (strstarts(name, "_ZN") && end - name > RUST_HASH_LEN && end[-1] == 'E' &&
	    strstarts(end - RUST_HASH_LEN, RUST_HASH_PREFIX))
		end -= RUST_HASH_LEN;
	sp_buffer__append(stem, name, end - name);
}

/* Returns the GUID of the name @id of @names, or of its stem. */
static u64 get_guid(struct matcher *matcher, struct sp_string_pool *names, u32 id, bool of_stem)
{
	const char *text = sp_string_pool__get(names, id);
	size_t len = sp_binary_outline__get_canonical_len(matcher->comparison->outline, text);

	if (of_stem) {
		sp_get_name_stem(&matcher->stem, text, len);
		if (matcher->stem.nr != len)
			return sp_compute_guid((const char *)matcher->stem.v, matcher->stem.nr) ?:
												  1;
	}
	return (text[len] ? sp_compute_guid(text, len) : sp_string_pool__get_guid(names, id)) ?: 1;
}

static void set_match(struct matcher *matcher, u32 name, u32 function, enum sp_name_match match)
{
	matcher->comparison->binary_names[name] = function;
	matcher->matches[name] = match;
	matcher->candidates[function].is_matched = true;
	sp_vec__push(&matcher->worklist, name);
}

/* Returns the number of names that remain unmatched. */
static u32 match_exactly(struct matcher *matcher)
{
	const struct sp_function_index *index = matcher->comparison->index;
	struct sp_binary_outline *outline = matcher->comparison->outline;
	struct sp_map functions_by_guid = {};
	u32 nr_unmatched = 0;

	for (u32 function = 1; function < outline->functions.roots.nr; function++) {
		if (sp_binary_outline__has_function(outline, function))
			*sp_map__findnew(&functions_by_guid,
					 get_guid(matcher, &outline->program->names, function,
						  false)) = function;
	}
	for (u32 name = 1; name < index->nr_names; name++) {
		u32 function = sp_map__get(&functions_by_guid,
					   get_guid(matcher, index->profile->names, name, false));

		if (function) {
			set_match(matcher, name, function, SP_MATCH_EXACT);
		} else {
			matcher->profile_stems[name] =
				get_guid(matcher, index->profile->names, name, true);
			nr_unmatched++;
		}
	}
	sp_map__exit(&functions_by_guid);
	return nr_unmatched;
}

static void list_candidates(struct matcher *matcher)
{
	struct sp_binary_outline *outline = matcher->comparison->outline;

	for (u32 function = 1; function < outline->functions.roots.nr; function++) {
		struct candidate *candidate = &matcher->candidates[function];
		u64 *first;

		if (candidate->is_matched || !sp_binary_outline__has_function(outline, function))
			continue;
		candidate->stem = get_guid(matcher, &outline->program->names, function, true);
		first = sp_map__findnew(&matcher->first_candidates, candidate->stem);
		candidate->next = *first;
		*first = function;
	}
}

static u32 get_first_candidate(const struct matcher *matcher, u32 name)
{
	return matcher->comparison->binary_names[name] ?
		       0 :
		       sp_map__get(&matcher->first_candidates, matcher->profile_stems[name]);
}

/* Matches the stems that occur once in the profile and once in the binary. */
static void match_unique_stems(struct matcher *matcher)
{
	u32 nr_names = matcher->comparison->index->nr_names;
	struct sp_map nr_uses = {};

	for (u32 name = 1; name < nr_names; name++) {
		if (get_first_candidate(matcher, name))
			++*sp_map__findnew(&nr_uses, matcher->profile_stems[name]);
	}
	for (u32 name = 1; name < nr_names; name++) {
		u32 function = get_first_candidate(matcher, name);

		if (!function)
			continue;
		matcher->matches[name] = SP_MATCH_AMBIGUOUS;
		if (!matcher->candidates[function].next &&
		    sp_map__get(&nr_uses, matcher->profile_stems[name]) == 1)
			set_match(matcher, name, function, SP_MATCH_STEM);
	}
	sp_map__exit(&nr_uses);
}

/* Matches the callee of @call, if @caller has exactly one callee with its stem on that line. */
static void match_callee(struct matcher *matcher, u32 caller, const struct sp_line_location *call)
{
	u32 position = 0, match = 0, function;

	while ((function = sp_binary_outline__next_callee(matcher->comparison->outline, caller,
							  call->line, &position))) {
		if (matcher->candidates[function].stem != matcher->profile_stems[call->callee])
			continue;
		if (match)
			return;
		match = function;
	}
	if (match && !matcher->candidates[match].is_matched)
		set_match(matcher, call->callee, match, SP_MATCH_STEM);
}

static void match_callees(struct matcher *matcher)
{
	const struct sp_function_index *index = matcher->comparison->index;

	while (matcher->worklist.nr) {
		u32 name = matcher->worklist.v[--matcher->worklist.nr];

		sp_function_index__for_each_instance(node, index, name) {
			sp_node__for_each_record(record,
						 sp_profile__get_node(index->profile, node)) {
				const struct sp_line_location *call =
					&index->profile->locations.v[record->location];

				if (matcher->matches[call->callee] == SP_MATCH_AMBIGUOUS)
					match_callee(matcher,
						     matcher->comparison->binary_names[name], call);
			}
		}
	}
}

/* Returns the only unmatched candidate whose code fits the profile of @name, or 0. */
static u32 find_only_fit(struct matcher *matcher, u32 name)
{
	u32 match = 0, nr_candidates = 0;

	for (u32 function = get_first_candidate(matcher, name); function;
	     function = matcher->candidates[function].next) {
		if (matcher->candidates[function].is_matched)
			continue;
		if (++nr_candidates > MAX_CANDIDATES)
			return 0;
		if (!sp_code_comparison__fits(matcher->comparison, name, function))
			continue;
		if (match)
			return 0;
		match = function;
	}
	return match;
}

u8 *sp_match_names(struct sp_code_comparison *comparison)
{
	const struct sp_function_index *index = comparison->index;
	struct matcher matcher = {
		.comparison = comparison,
		.matches = sp_calloc(index->nr_names, sizeof(u8)),
		.profile_stems = sp_calloc(index->nr_names, sizeof(u64)),
		.candidates =
			sp_calloc(sp_string_pool__id_limit(&comparison->outline->program->names),
				  sizeof(struct candidate)),
	};

	if (match_exactly(&matcher)) {
		list_candidates(&matcher);
		match_unique_stems(&matcher);
		match_callees(&matcher);
	}
	for (u32 name = 1; name < index->nr_names; name++) {
		u32 function = index->functions[name].nr_instances ? find_only_fit(&matcher, name) :
								     0;

		if (function) {
			set_match(&matcher, name, function, SP_MATCH_STEM);
			match_callees(&matcher);
		}
	}
	free(matcher.profile_stems);
	free(matcher.candidates);
	sp_map__exit(&matcher.first_candidates);
	sp_vec__free(&matcher.worklist);
	sp_vec__free(&matcher.stem);
	return matcher.matches;
}
