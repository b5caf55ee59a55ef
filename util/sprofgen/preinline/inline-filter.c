// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/preinline/inline-filter.h"

#include <linux/zalloc.h>

/* LLVM's -sample-profile-icp-relative-hotness: a target needs 25% of an indirect call. */
#define PROMOTION_DIVISOR 4
/* Sampling makes the entries of a context exceed its calls by less than a quarter. */
#define ENTRY_TOLERANCE_DIVISOR 4

static u32 find_unit(const struct sp_dwarf *dwarf, const struct sp_symbol *symbol)
{
	const struct sp_dwarf_range *range = sp_vec__find_le(&dwarf->ranges, start, symbol->start);

	/* Every unit that calls an inline function or a template has a weak definition of it. */
	if (symbol->is_weak)
		return SP_ANY_UNIT;
	if (range && symbol->start < range->end)
		return range->unit;
	/* Only its own unit can call a static function. */
	return symbol->is_local ? SP_ANY_UNIT : 0;
}

void sp_inline_filter__init(struct sp_inline_filter *filter, const struct sp_profile *profile,
			    const struct sp_program *program)
{
	*filter = (struct sp_inline_filter){
		.profile = profile,
		.units = sp_calloc(sp_string_pool__id_limit(profile->names), sizeof(u32)),
	};
	/* The callee name is the profile's, even where DWARF has no linkage names. */
	sp_vec__for_each(symbol, &program->symbols.all) {
		if (symbol->selected)
			filter->units[sp_functions__find_callee(&program->functions,
								symbol->start)] =
				find_unit(&program->dwarf, symbol);
	}
}

void sp_inline_filter__exit(struct sp_inline_filter *filter)
{
	zfree(&filter->units);
}

/* Recursion is compressed, so such a context holds the counts of all deeper levels too. */
static bool is_recursive(const struct sp_profile *profile, u32 node)
{
	u32 name = sp_profile__get_name(profile, node);

	while ((node = profile->nodes.v[node].parent)) {
		if (sp_profile__get_name(profile, node) == name)
			return true;
	}
	return false;
}

/* The compiler promotes an indirect call only to its main targets. */
static bool is_minor_target(const struct sp_profile *profile, u32 id, u64 count)
{
	const struct sp_node *node = sp_profile__get_node(profile, id);
	u64 key = sp_line_location__key(&profile->locations.v[node->location]), total = 0;

	sp_node__for_each_record(record, sp_profile__get_node(profile, node->parent)) {
		const struct sp_line_location *location = &profile->locations.v[record->location];

		if (location->callee && sp_line_location__key(location) == key)
			sp_sat_add_to(&total, record->count);
	}
	return count < total / PROMOTION_DIVISOR;
}

/*
 * The compiler turns tail recursion into a loop after it has read the profile. The entry probe of
 * such a function also counts the recursive calls, which would not be inlined.
 */
static bool has_tail_recursion(const struct sp_profile *profile, u32 id)
{
	const struct sp_node *node = sp_profile__get_node(profile, id);
	const struct sp_node *caller = sp_profile__get_node(profile, node->parent);
	u64 nr_calls = sp_node__find_record(caller, node->location)->count;

	return node->head_samples > sp_sat_add(nr_calls, nr_calls / ENTRY_TOLERANCE_DIVISOR + 1);
}

/* Merged calls have line 0, which wraps around to an offset that no call in the IR has. */
static bool has_unknown_line(const struct sp_profile *profile, u32 node)
{
	return !profile->by_probes &&
	       profile->locations.v[profile->nodes.v[node].location].line > INT16_MAX;
}

bool sp_inline_filter__accepts(const struct sp_inline_filter *filter, u32 root, u32 node, u64 count)
{
	const struct sp_profile *profile = filter->profile;
	u32 unit = filter->units[sp_profile__get_name(profile, node)];

	/*
	 * The compiler derives every count in a function from its entry count. Without one, it
	 * misjudges the function's loops by orders of magnitude, and would misjudge an inlinee too.
	 */
	if (!profile->nodes.v[root].head_samples)
		return false;
	/*
	 * Without LTO the compiler lacks the definition. With LTO it would inline at link time,
	 * and then apply the profile to optimized code, which is less accurate than its own
	 * inlining of hot calls.
	 */
	if (unit != SP_ANY_UNIT &&
	    (!unit || unit != filter->units[sp_profile__get_name(profile, root)]))
		return false;
	return !has_unknown_line(profile, node) && !is_recursive(profile, node) &&
	       !has_tail_recursion(profile, node) && !is_minor_target(profile, node, count);
}
