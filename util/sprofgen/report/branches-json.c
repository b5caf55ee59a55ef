// SPDX-License-Identifier: GPL-2.0
/*
 * Writes `branches --json`, with one branch on each line. It is streamed, because building a tree
 * of json-c objects would take longer than the rest of the conversion.
 */
#include "util/sprofgen/report/branches.h"

#include "util/sprofgen/report/display-names.h"

struct writer {
	struct sp_buffer *out;
	const struct sp_branch_sites *sites;
	const struct sp_program *program;
	struct sp_display_names display_names;
};

/* @prefix is the punctuation and the key that precede the value. */
static __always_inline void write_text(struct writer *writer, const char *prefix, const char *text)
{
	sp_buffer__append_str(writer->out, prefix);
	sp_buffer__append_str(writer->out, text);
}

static __always_inline void write_count(struct writer *writer, const char *prefix, u64 count)
{
	sp_buffer__append_str(writer->out, prefix);
	sp_buffer__append_decimal(writer->out, count);
}

static __always_inline void write_nonzero(struct writer *writer, const char *prefix, u64 count)
{
	if (count)
		write_count(writer, prefix, count);
	else
		write_text(writer, prefix, "null");
}

/* Writes @value with four decimal places, or null if it is negative. */
static void write_real(struct writer *writer, const char *prefix, double value)
{
	u64 fixed;

	if (value < 0) {
		write_text(writer, prefix, "null");
		return;
	}
	fixed = min(value, 1e15) * 10000 + 0.5;
	write_count(writer, prefix, fixed / 10000);
	write_count(writer, "", 10000 + fixed % 10000);
	writer->out->v[writer->out->nr - 5] = '.';
}

static void write_name(struct writer *writer, const char *prefix, u32 name, unsigned int style)
{
	write_text(writer, prefix,
		   sp_display_names__get(&writer->display_names, name, SP_NAME_JSON | style));
}

/* Writes a string, because many JSON parsers round numbers as large as kernel addresses. */
static void write_address(struct writer *writer, const char *prefix, u32 pc)
{
	if (pc < SP_PC_FIRST) {
		write_text(writer, prefix, "null");
		return;
	}
	write_text(writer, prefix, "\"0x");
	sp_buffer__append_hex(writer->out, writer->program->insn_cache->image->base + pc);
	sp_buffer__append_str(writer->out, "\"");
}

static void write_source(struct writer *writer, const struct sp_source_location *source)
{
	write_name(writer, ", \"file\": ", source->file, 0);
	write_nonzero(writer, ", \"line\": ", source->line);
}

static void write_inline_chain(struct writer *writer, const struct sp_line_range *range)
{
	const struct sp_scope *scopes = writer->program->dwarf.scopes.v;
	const struct sp_source_location *source = &range->source;
	u32 id = range->scope && scopes[range->scope].parent ? range->scope : 0;

	sp_buffer__append_str(writer->out, ", \"inline_chain\": [");
	for (; id; source = &scopes[id].call, id = scopes[id].parent) {
		write_name(writer, id == range->scope ? "{\"function\": " : ", {\"function\": ",
			   scopes[id].name, SP_NAME_DEMANGLED);
		write_source(writer, source);
		sp_buffer__append_str(writer->out, "}");
	}
	sp_buffer__append_str(writer->out, "]");
}

static void write_targets(struct writer *writer, const struct sp_branch_target *targets, u32 nr,
			  bool are_calls)
{
	u64 divisor = sp_branch_targets__get_divisor(targets, nr), total = 0;

	for (u32 i = 0; i < nr; i++) {
		write_count(writer, i ? ", " : ", \"weights\": [",
			    sp_branch_target__get_weight(&targets[i], divisor));
		sp_sat_add_to(&total, targets[i].count);
	}
	write_count(writer, "], \"total\": ", total);
	for (u32 i = 0; i < nr; i++) {
		u32 pc = targets[i].target;

		write_address(writer,
			      i ? "}, {\"address\": " : ", \"targets\": [{\"address\": ", pc);
		if (are_calls)
			write_name(writer, ", \"function\": ",
				   sp_functions__find_name(&writer->program->functions, pc),
				   SP_NAME_DEMANGLED);
		else
			write_nonzero(writer, ", \"line\": ",
				      sp_program__get_line_range(writer->program, pc).source.line);
	}
	sp_buffer__append_str(writer->out, "}]");
}

static void write_condition(struct writer *writer, const struct sp_condition *condition)
{
	const struct sp_branch_target *targets = condition->targets;

	write_real(writer, ", \"combined\": {\"probability\": ",
		   targets[0].count / ((double)targets[0].count + targets[1].count));
	write_targets(writer, targets, 2, false);
	for (u32 i = 0; i < condition->nr_terms; i++)
		write_address(writer, i ? ", " : ", \"branches\": [",
			      writer->sites->terms.v[condition->first_term + i]);
	sp_buffer__append_str(writer->out, "]}");
}

static void write_site(struct writer *writer, const struct sp_branch_site *site)
{
	const struct sp_branch_sites *sites = writer->sites;
	const struct sp_function_entry *function = &sites->functions.v[site->function];
	struct sp_line_range range = sp_program__get_line_range(writer->program, site->pc);
	struct sp_mispredict_counts counts = site->mispredicts;
	enum sp_predictability predictability =
		sp_mispredicts__classify(sites->mispredicts, counts);

	write_name(writer, "{\"function\": ", function->name, SP_NAME_DEMANGLED);
	write_source(writer, &range.source);
	write_address(writer, ", \"address\": ", site->pc);
	write_text(writer, ", \"kind\": \"", sp_branch_site__kind_name(site));
	sp_buffer__append_str(writer->out, "\"");
	if (site->total)
		write_targets(writer, sites->targets.v + site->first_target, site->nr_targets,
			      site->kind == SP_SITE_INDIRECT_CALL);
	else
		sp_buffer__append_str(writer->out,
				      ", \"weights\": null, \"total\": null, \"targets\": null");
	write_real(writer, ", \"trip_count\": ", site->trip_count ?: -1);
	if (site->unrolled > 1)
		write_count(writer, ", \"unrolled\": ", site->unrolled);
	write_real(writer, ", \"mispredict_ratio\": ",
		   sites->mispredicts->source && counts.executions ?
			   sp_mispredict_counts__ratio(counts) :
			   -1);
	write_text(writer,
		   ", \"unpredictable\": ", predictability == SP_UNPREDICTABLE ? "true" : "false");
	if (site->condition)
		write_condition(writer, &sites->conditions.v[site->condition - 1]);
	write_nonzero(writer, ", \"entry_count\": ", function->count);
	write_inline_chain(writer, &range);
	sp_buffer__append_str(writer->out, "}");
}

void sp_write_branch_json(struct sp_output *output, const struct sp_branch_sites *sites)
{
	const struct sp_program *program = sites->mispredicts->program;
	const char *source = sp_miss_source__name(sites->mispredicts->source);
	bool is_measured = sites->mispredicts->counts->sample_kinds & SP_KIND_BRANCH_STACKS;
	struct writer writer = {
		.out = &output->buffer,
		.sites = sites,
		.program = program,
		.display_names.names = &program->names,
	};

	if (source)
		sp_buffer__printf(writer.out, "{\"mispredict_source\": \"%s\"", source);
	else
		sp_buffer__append_str(writer.out, "{\"mispredict_source\": null");
	write_text(&writer, ", \"estimated\": ", is_measured ? "false" : "true");
	sp_buffer__append_str(writer.out, ",\n\"branches\": [");
	sp_vec__for_each(rank, &sites->hottest) {
		sp_buffer__append_str(writer.out, rank == sites->hottest.v ? "\n" : ",\n");
		write_site(&writer, &sites->sites.v[rank->value]);
		sp_output__write_if_full(output);
	}
	sp_buffer__append_str(writer.out, "\n],\n\"functions\": [");
	sp_vec__for_each(function, &sites->functions) {
		sp_buffer__append_str(writer.out, function == sites->functions.v ? "\n" : ",\n");
		write_name(&writer, "{\"function\": ", function->name, SP_NAME_DEMANGLED);
		write_name(&writer, ", \"symbol\": ", function->name, 0);
		write_address(&writer, ", \"address\": ", function->pc);
		write_nonzero(&writer, ", \"entry_count\": ", function->count);
		sp_buffer__append_str(writer.out, "}");
		sp_output__write_if_full(output);
	}
	sp_buffer__append_str(writer.out, "\n]}\n");
	sp_display_names__exit(&writer.display_names);
}
