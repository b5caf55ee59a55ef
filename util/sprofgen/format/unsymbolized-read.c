// SPDX-License-Identifier: GPL-2.0
/* Reads an unsymbolized profile. Each range and each branch becomes its own sp_branch_range. */
#include <errno.h>
#include <linux/string.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/counts/range-flags.h"
#include "util/sprofgen/counts/sorted-counts.h"
#include "util/sprofgen/format/unsymbolized.h"

#define REMEDY "Pass a file that --skip-symbolization wrote"

struct parser {
	struct sp_line_reader *lines;
	struct sp_target *target;
	struct sp_insn_cache *insn_cache;
	u64 base_address;
	u64 nr_addresses, nr_invalid_addresses, nr_records;
};

static u32 number_to_pc(struct parser *parser, u64 number)
{
	u64 address = number + parser->base_address;
	u32 pc = sp_image__address_to_pc(parser->target->image, address);

	if (address == SP_UNSYMBOLIZED_EXTERNAL)
		return SP_PC_OUTSIDE;
	parser->nr_addresses++;
	if (pc != SP_PC_OUTSIDE && sp_insn_cache__get_size(parser->insn_cache, pc))
		return pc;
	parser->nr_invalid_addresses++;
	return SP_PC_OUTSIDE;
}

static bool skip_token(const char **text, const char *token)
{
	*text += strspn(*text, " \t");
	if (!strstarts(*text, token))
		return false;
	*text += strlen(token);
	*text += strspn(*text, " \t");
	return true;
}

/* Parses "NAME:LINE[.DISCRIMINATOR]". Returns SP_PC_NONE if @frame has another form. */
static u32 parse_named_call(struct sp_counts *counts, const char *frame)
{
	const char *colon = strrchr(frame, ':'), *text = colon ? colon + 1 : "";
	const struct sp_named_call *calls = counts->named_calls.v;
	u64 line, discriminator = 0;
	struct sp_named_call call;
	u32 id;

	if (colon == frame || !sp_parse_number(&text, 10, &line) ||
	    (skip_token(&text, ".") && !sp_parse_number(&text, 10, &discriminator)) || *text ||
	    line > 0xffff || discriminator > UINT32_MAX)
		return SP_PC_NONE;
	call = (struct sp_named_call){ sp_string_pool__intern_bytes(&counts->callers, frame,
								    colon - frame),
				       line, discriminator };
	id = sp_index__intern(&counts->named_index, sp_hash3(call.function, line, discriminator),
			      candidate, !memcmp(&calls[candidate], &call, sizeof(call)));
	*sp_vec__get_or_grow(&counts->named_calls, id) = call;
	return SP_CALL_NAMED + id;
}

/*
 * Extends @context by @frame, and returns whether @frame is valid. The last frame of a named
 * context is ignored, because the ranges determine it.
 */
static bool add_frame(struct parser *parser, u32 *context, const char *frame, bool is_named,
		      bool is_last)
{
	struct sp_counts *counts = &parser->target->counts;
	u32 call = SP_PC_NONE;
	u64 number;

	if (is_named && is_last)
		return *frame;
	if (is_named)
		call = parse_named_call(counts, frame);
	else if (skip_token(&frame, "0x") && sp_parse_number(&frame, 16, &number) && !*frame)
		call = number_to_pc(parser, number);
	if (is_named ? call : sp_insn_cache__is_call(parser->insn_cache, call))
		*context = sp_counts__findnew_context(counts, *context, call);
	else
		*context = 0;
	return call != SP_PC_NONE;
}

static u32 read_context(struct parser *parser, char *line)
{
	char *frame = line + 1, *end = line + strlen(line) - 1;
	bool is_named = !strstarts(frame, "0x"), valid = *end == ']';
	u32 context = 0, depth = 0;

	parser->target->counts.has_contexts = true;
	*end = '\0';
	for (char *next; valid && frame && frame < end; frame = next) {
		next = strstr(frame, SP_FRAME_SEPARATOR);
		if (next) {
			*next = '\0';
			next += strlen(SP_FRAME_SEPARATOR);
		}
		valid = add_frame(parser, &context, frame, is_named, !next);
		if (++depth > SP_MAX_STACK) {
			sp_line_reader__fail(
				parser->lines,
				"the context exceeds the limit of %d frames. Write it with --csprof-max-context-depth",
				SP_MAX_STACK);
			return 0;
		}
	}
	if (!valid)
		sp_line_reader__fail(
			parser->lines,
			"expected a context such as [0x733 @ 0x6f8] or [main:4 @ mid]. " REMEDY);
	return context;
}

static void add_record(struct parser *parser, u32 context, u32 first, u32 second, bool is_branch,
		       u64 count)
{
	struct sp_counts *counts = &parser->target->counts;
	u32 start = is_branch ? SP_PC_NONE : first, from = is_branch ? first : second;
	u32 to = is_branch ? second : SP_PC_OUTSIDE, id;

	if (!count || second == SP_PC_OUTSIDE)
		return;
	id = sp_counts__findnew_range(counts, start, from, to);
	counts->ranges.v[id].flags =
		sp_branch_range__compute_flags(parser->insn_cache, start, from, to) &
		(is_branch ? ~0U : SP_RANGE_VALID | SP_RANGE_INVALID);
	sp_sat_add_to(&counts->ranges.v[id].weight, count);
	if (context)
		sp_sat_add_to(sp_map__findnew(&counts->context_counts, sp_context_key(context, id)),
			      count);
	if (is_branch)
		sp_counts__add_samples(counts, count, count, 1);
	counts->sample_kinds |= SP_KIND_UNSYMBOLIZED;
	parser->nr_records++;
}

static const char *read_required_line(struct parser *parser)
{
	const char *line = sp_line_reader__read_line(parser->lines);

	if (!line)
		sp_line_reader__fail(parser->lines, "the file is truncated");
	return line ?: "";
}

static void read_records(struct parser *parser, const char *line, u32 context, bool is_branch)
{
	const char *text = line;
	u64 nr = 0, first, second, count;

	if (!sp_parse_number(&text, 10, &nr) || *text)
		sp_line_reader__fail(parser->lines,
				     "expected the number of %s, not '%.60s'. " REMEDY,
				     is_branch ? "branches" : "ranges", line);
	for (; nr && !parser->lines->err; nr--) {
		line = read_required_line(parser);
		text = line;
		if (sp_parse_number(&text, 16, &first) &&
		    skip_token(&text, is_branch ? "->" : "-") &&
		    sp_parse_number(&text, 16, &second) && skip_token(&text, ":") &&
		    sp_parse_number(&text, 10, &count) && !*text)
			add_record(parser, context, number_to_pc(parser, first),
				   number_to_pc(parser, second), is_branch, count);
		else
			sp_line_reader__fail(parser->lines,
					     "expected %s:COUNT, not '%.60s'. " REMEDY,
					     is_branch ? "SOURCE->TARGET" : "START-END", line);
	}
}

void sp_read_unsymbolized(struct sp_line_reader *lines, struct sp_target *target, u64 base_address)
{
	struct parser parser = {
		.lines = lines,
		.target = target,
		.insn_cache = sp_target__get_insn_cache(target),
		.base_address = base_address,
	};
	char *line;

	while ((line = sp_line_reader__read_line(lines))) {
		bool has_context = *line == '[';
		u32 context = has_context ? read_context(&parser, line) : 0;

		read_records(&parser, has_context ? read_required_line(&parser) : line, context,
			     false);
		read_records(&parser, read_required_line(&parser), context, true);
	}
	/* The file has no build ID, so only instruction boundaries can reveal a wrong binary. */
	target->unverified = true;
	target->nr_branches += parser.nr_records;
	if (lines->err)
		return;
	if (parser.nr_invalid_addresses > parser.nr_addresses / 20)
		lines->err = sp_error(
			-EINVAL,
			"%.0f%% of the addresses in %s are not at instructions of %s. Pass the recorded build with --binary, and --use-offset and --use-first-loadable-segment-as-base as it was written",
			100.0 * parser.nr_invalid_addresses / parser.nr_addresses, lines->name,
			target->image->path);
	else if (!parser.nr_records)
		lines->err = sp_error(-ENODATA, "%s has no counts. " REMEDY, lines->name);
}
