// SPDX-License-Identifier: GPL-2.0
/*
 * A profile by line has no checksum, so a change is inferred from its locations. An edit shifts
 * all later lines of a function: counts land on lines without code, and calls on other lines than
 * in the binary. But other optimization options also remove a few lines and merge a few calls. So
 * each line of the profile gets a score, positive for a mismatch and negative for a match, and the
 * function has changed if the lines from some offset to its end have a high enough sum.
 */
#include "util/sprofgen/analysis/code-changes.h"

#include "util/sprofgen/base/sort.h"

/* Of several kinds for one line, the last in this list counts. */
enum evidence {
	NO_EVIDENCE,
	LINE_HAS_CODE,
	LINE_IS_MISSING, /* it has no code, or no longer any call */
	CALL_HAS_MOVED, /* the function calls the profile's callee, but on other lines */
	CALL_MATCHES,
};

static const int scores[] = {
	[LINE_HAS_CODE] = -1,
	[LINE_IS_MISSING] = 4,
	[CALL_HAS_MOVED] = 8,
	[CALL_MATCHES] = -8,
};

#define MIN_CHANGE_SCORE 8
/* A short function cannot reach that score. It has changed if one in this many lines mismatches. */
#define MAX_LINES_PER_MISMATCH 4

void sp_code_comparison__init(struct sp_code_comparison *comparison,
			      const struct sp_function_index *index,
			      struct sp_binary_outline *outline)
{
	*comparison = (struct sp_code_comparison){
		.index = index,
		.outline = outline,
		.binary_names = sp_calloc(index->nr_names, sizeof(u32)),
	};
}

void sp_code_comparison__exit(struct sp_code_comparison *comparison)
{
	free(comparison->binary_names);
	sp_vec__free(&comparison->evidence);
	sp_vec__free(&comparison->lines);
}

static enum evidence get_evidence(struct sp_code_comparison *comparison, u32 function,
				  const struct sp_line_location *location)
{
	struct sp_binary_outline *outline = comparison->outline;
	u32 callee = comparison->binary_names[location->callee], line = location->line;

	if (!callee)
		return sp_binary_outline__has_line(outline, function, line) ? LINE_HAS_CODE :
									      LINE_IS_MISSING;
	if (sp_binary_outline__has_call(outline, function, line, callee))
		return CALL_MATCHES;
	if (sp_binary_outline__has_call(outline, function, line, SP_UNKNOWN_CALLEE))
		return LINE_HAS_CODE;
	if (sp_binary_outline__has_call(outline, function, SP_ANY_LINE, callee))
		return CALL_HAS_MOVED;
	return sp_binary_outline__has_call(outline, function, line, 0) ? LINE_HAS_CODE :
									 LINE_IS_MISSING;
}

static void collect_evidence(struct sp_code_comparison *comparison, u32 name, u32 function)
{
	const struct sp_profile *profile = comparison->index->profile;

	comparison->lines.nr = 0;
	sp_function_index__for_each_instance(node, comparison->index, name) {
		sp_node__for_each_record(record, sp_profile__get_node(profile, node)) {
			const struct sp_line_location *location =
				&profile->locations.v[record->location];
			u8 *evidence, found;

			if (sp_line_offset__is_wrapped(location->line))
				continue;
			evidence = sp_vec__get_or_grow(&comparison->evidence, location->line);
			if (!*evidence)
				sp_vec__push(&comparison->lines, location->line);
			else if (!location->callee || *evidence == CALL_MATCHES)
				continue;
			found = get_evidence(comparison, function, location);
			*evidence = max(*evidence, found);
		}
	}
	sp_sort_unique(comparison->lines.v, comparison->lines.nr);
}

u32 sp_code_comparison__find_changed_line(struct sp_code_comparison *comparison, u32 name,
					  u32 function)
{
	u32 best_line = SP_NO_CHANGED_LINE, first_mismatch = SP_NO_CHANGED_LINE, nr_mismatches = 0;
	int score = 0, best_score = MIN_CHANGE_SCORE;

	collect_evidence(comparison, name, function);
	for (size_t i = comparison->lines.nr; i--;) {
		u32 line = comparison->lines.v[i];
		int line_score = scores[comparison->evidence.v[line]];

		comparison->evidence.v[line] = NO_EVIDENCE;
		score += line_score;
		if (score >= best_score) {
			best_score = score;
			best_line = line;
		}
		if (line_score > 0) {
			first_mismatch = line;
			nr_mismatches++;
		}
	}
	if (best_line == SP_NO_CHANGED_LINE && score > 0 &&
	    nr_mismatches * MAX_LINES_PER_MISMATCH >= comparison->lines.nr)
		return first_mismatch;
	return best_line;
}

bool sp_code_comparison__has_same_checksum(struct sp_code_comparison *comparison, u32 node,
					   u32 function)
{
	u64 checksum = sp_profile__get_node_checksum(comparison->index->profile, node);

	/* A function that was compiled without probes has a profile without a checksum. */
	return comparison->outline->program->by_probes &&
	       (!checksum ||
		sp_binary_outline__has_checksum(comparison->outline, function, checksum));
}

bool sp_code_comparison__fits(struct sp_code_comparison *comparison, u32 name, u32 function)
{
	u32 node = comparison->index->functions[name].first_instance;

	if (comparison->index->profile->by_probes)
		return sp_code_comparison__has_same_checksum(comparison, node, function);
	return sp_code_comparison__find_changed_line(comparison, name, function) ==
	       SP_NO_CHANGED_LINE;
}
