// SPDX-License-Identifier: GPL-2.0
/* Writes a row for each sampled branch, then rows for its inline stack, targets and condition. */
#include "util/sprofgen/report/branches.h"

#include <inttypes.h>

#include "util/sprofgen/report/display-names.h"

enum column {
	SHARE,
	TOTAL,
	KIND,
	TAKEN,
	WEIGHTS,
	TRIP_COUNT,
	MISPREDICTED,
	UNPREDICTABLE,
	LOCATION,
	FUNCTION
};

/* The offset at which each numeric column ends, and at which each other column starts. */
static const u8 column_offsets[] = {
	[SHARE] = 8,	 [TOTAL] = 20,	    [KIND] = 22,	 [TAKEN] = 43,
	[WEIGHTS] = 61,	 [TRIP_COUNT] = 70, [MISPREDICTED] = 78, [UNPREDICTABLE] = 79,
	[LOCATION] = 81, [FUNCTION] = 105,
};

struct table {
	struct sp_buffer *out;
	const struct sp_branch_sites *sites;
	const struct sp_program *program;
	struct sp_display_names display_names;
	size_t row_start;  /* the offset of the current row in @out */
	struct sp_buffer cell;
};

/* Pads so that @width characters end at @offset. A wide cell shifts the rest of its row. */
static void write_padding(struct table *table, size_t offset, size_t width)
{
	size_t used = table->out->nr - table->row_start + width;
	size_t gap = offset > used ? offset - used : 1;

	memset(sp_vec__extend(table->out, gap), ' ', gap);
}

static void write_left_aligned(struct table *table, enum column column, const char *text)
{
	write_padding(table, column_offsets[column], 0);
	sp_buffer__append_str(table->out, text);
}

/* Moves @table->cell to the row. */
static void write_right_aligned(struct table *table, enum column column)
{
	write_padding(table, column_offsets[column], table->cell.nr);
	sp_buffer__append(table->out, table->cell.v, table->cell.nr);
	table->cell.nr = 0;
}

static void write_count(struct table *table, enum column column, u64 count)
{
	sp_buffer__append_decimal(&table->cell, count);
	write_right_aligned(table, column);
}

/* Writes @value with one decimal place. printf() would take longer than the analysis. */
static void write_real(struct table *table, enum column column, double value, const char *unit)
{
	u64 tenths = min(value, 1e15) * 10 + 0.5;

	sp_buffer__append_decimal(&table->cell, tenths / 10);
	sp_buffer__append_str(&table->cell, ".");
	sp_buffer__append_decimal(&table->cell, tenths % 10);
	sp_buffer__append_str(&table->cell, unit);
	write_right_aligned(table, column);
}

static void end_row(struct table *table)
{
	sp_buffer__append_str(table->out, "\n");
	table->row_start = table->out->nr;
}

static void end_row_with_location(struct table *table, const struct sp_source_location *source,
				  u32 function)
{
	write_left_aligned(table, LOCATION,
			   sp_display_names__get(&table->display_names, source->file,
						 SP_NAME_BASENAME));
	sp_buffer__append_str(table->out, ":");
	sp_buffer__append_decimal(table->out, source->line);
	if (function)
		write_left_aligned(table, FUNCTION,
				   sp_display_names__get(&table->display_names, function,
							 SP_NAME_DEMANGLED));
	end_row(table);
}

static void write_two_targets(struct table *table, const struct sp_branch_target *targets)
{
	double total = (double)targets[0].count + targets[1].count;
	u64 divisor = sp_branch_targets__get_divisor(targets, 2);

	write_real(table, TAKEN, 100.0 * targets[0].count / total, "%");
	sp_buffer__append_decimal(&table->cell, sp_branch_target__get_weight(&targets[0], divisor));
	sp_buffer__append_str(&table->cell, ":");
	write_count(table, WEIGHTS, sp_branch_target__get_weight(&targets[1], divisor));
}

static void write_targets(struct table *table, const struct sp_branch_site *site)
{
	const struct sp_branch_target *targets = table->sites->targets.v + site->first_target;
	u64 divisor = sp_branch_targets__get_divisor(targets, site->nr_targets);

	for (const struct sp_branch_target *target = targets; target < targets + site->nr_targets;
	     target++) {
		struct sp_line_range range =
			sp_program__get_line_range(table->program, target->target);
		u32 callee = sp_functions__find_name(&table->program->functions, target->target);

		write_left_aligned(table, KIND, "  to");
		write_real(table, TAKEN, 100.0 * target->count / site->total, "%");
		write_count(table, WEIGHTS, sp_branch_target__get_weight(target, divisor));
		if (target->target < SP_PC_FIRST) {
			write_left_aligned(table, LOCATION, "[another binary]");
			end_row(table);
		} else {
			end_row_with_location(table, &range.source,
					      site->kind == SP_SITE_SWITCH ? 0 : callee);
		}
	}
}

static void write_condition(struct table *table, const struct sp_condition *condition)
{
	struct sp_line_range range =
		sp_program__get_line_range(table->program, condition->targets[0].target);

	write_left_aligned(table, KIND, "  all ");
	sp_buffer__append_decimal(table->out, condition->nr_terms);
	sp_buffer__append_str(table->out, " tests");
	write_two_targets(table, condition->targets);
	end_row_with_location(table, &range.source, 0);
}

static void write_site(struct table *table, const struct sp_branch_site *site, double total)
{
	const struct sp_branch_sites *sites = table->sites;
	const struct sp_scope *scopes = table->program->dwarf.scopes.v;
	struct sp_line_range range = sp_program__get_line_range(table->program, site->pc);

	write_real(table, SHARE, 100 * (site->total / total), "%");
	write_count(table, TOTAL, site->total);
	write_left_aligned(table, KIND, sp_branch_site__kind_name(site));
	if (site->kind == SP_SITE_CONDITIONAL)
		write_two_targets(table, sites->targets.v + site->first_target);
	if (site->trip_count)
		write_real(table, TRIP_COUNT, site->trip_count, "");
	if (sites->mispredicts->source && site->mispredicts.executions)
		write_real(table, MISPREDICTED,
			   100 * sp_mispredict_counts__ratio(site->mispredicts), "%");
	if (sp_mispredicts__classify(sites->mispredicts, site->mispredicts) == SP_UNPREDICTABLE)
		write_left_aligned(table, UNPREDICTABLE, "!");
	end_row_with_location(table, &range.source,
			      range.scope ? scopes[range.scope].name :
					    sites->functions.v[site->function].name);

	for (u32 id = range.scope; id && scopes[id].parent; id = scopes[id].parent) {
		write_left_aligned(table, KIND, "  inlined at");
		end_row_with_location(table, &scopes[id].call, scopes[scopes[id].parent].name);
	}
	if (site->kind != SP_SITE_CONDITIONAL)
		write_targets(table, site);
	if (site->condition)
		write_condition(table, &sites->conditions.v[site->condition - 1]);
}

static void write_header(struct table *table, const char *const titles[])
{
	table->row_start = table->out->nr;
	sp_buffer__append_str(table->out, "#");
	for (enum column column = SHARE; column <= FUNCTION; column++) {
		if (titles[column] && (column == KIND || column >= LOCATION)) {
			write_left_aligned(table, column, titles[column]);
		} else if (titles[column]) {
			sp_buffer__append_str(&table->cell, titles[column]);
			write_right_aligned(table, column);
		}
	}
	end_row(table);
}

static void write_functions(struct table *table, struct sp_output *output)
{
	static const char *const titles[FUNCTION + 1] = {
		[TOTAL] = "Entries",
		[KIND] = "Function",
	};
	DECLARE_VEC(struct sp_entry) sorted = {};

	sp_vec__for_each(function, &table->sites->functions) {
		if (function->count)
			sp_vec__push(&sorted, { ~function->count, function->name });
	}
	sp_vec__sort_by(&sorted, key);
	sp_buffer__append_str(table->out, "\n");
	write_header(table, titles);
	sp_vec__for_each(function, &sorted) {
		sp_output__write_if_full(output);
		table->row_start = table->out->nr;
		write_count(table, TOTAL, ~function->key);
		write_left_aligned(table, KIND,
				   sp_display_names__get(&table->display_names, function->value,
							 SP_NAME_DEMANGLED));
		end_row(table);
	}
	sp_vec__free(&sorted);
}

void sp_write_branch_table(struct sp_output *output, const struct sp_branch_sites *sites)
{
	static const char *const titles[] = {
		"Share", "Total",  "Kind", "Taken",    "Weights",
		"Trips", "Missed", NULL,   "Location", "Function",
	};
	const struct sp_mispredicts *mispredicts = sites->mispredicts;
	struct table table = {
		.out = &output->buffer,
		.sites = sites,
		.program = mispredicts->program,
		.display_names.names = &mispredicts->program->names,
	};
	size_t nr_seen = 0;
	double total = 0;

	sp_vec__for_each(site, &sites->sites) {
		total += site->total;
		if (site->total)
			nr_seen++;
	}
	sp_buffer__printf(table.out,
			  "# %zu branches seen in %" PRIu64
			  " samples; --json also lists the %zu never seen in these functions\n",
			  nr_seen, mispredicts->counts->samples, sites->sites.nr - nr_seen);
	if (!(mispredicts->counts->sample_kinds & SP_KIND_BRANCH_STACKS))
		sp_buffer__append_str(
			table.out,
			"# Without branch stacks, all of these are rough estimates from time\n");
	sp_buffer__printf(table.out, "# Mispredictions %s%s\n#\n",
			  sp_miss_source__text(mispredicts->source),
			  mispredicts->source ? "; ! is unpredictable" : "");
	write_header(&table, titles);
	for (size_t i = 0; i < nr_seen; i++) {
		sp_output__write_if_full(output);
		table.row_start = table.out->nr;
		write_site(&table, &sites->sites.v[sites->hottest.v[i].value], total);
	}
	write_functions(&table, output);
	sp_vec__free(&table.cell);
	sp_display_names__exit(&table.display_names);
}
