// SPDX-License-Identifier: GPL-2.0
/*
 * Reads LLVM's text format:
 *
 *   main:900:1              a function, or [main:3 @ parse]; its total and head samples
 *    2.1: 40 parse:40       a line offset or probe, a discriminator, a count, and call targets
 *    5: lookup:500          an inlinee with its total samples
 *     1: 20                 a line belongs to the last header that is indented less
 *    !CFGChecksum: 1234     metadata
 *
 * The lines are parsed in place, since sp_line_reader copies them and strips their indentation.
 */
#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/format/profile-reader.h"

#define MAX_QUOTED_LEN 80

/* The characters in [@start, @end). */
struct span {
	const char *start, *end;
};

struct parser {
	struct sp_profile_reader *reader;
	struct span line; /* without indentation */
	/* The nodes that have not ended, outermost first. */
	DECLARE_VEC(struct open_node {
		u32 node;
		size_t indent, first_record;
		u64 total_samples;
	}) stack;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static void skip_blanks(struct span *text)
{
	while (text->start < text->end && is_blank(*text->start))
		text->start++;
}

static __always_inline bool skip_prefix(struct span *text, const char *prefix)
{
	size_t len = strlen(prefix);

	if ((size_t)(text->end - text->start) < len || memcmp(text->start, prefix, len))
		return false;
	text->start += len;
	return true;
}

/* Consumes a decimal number. Returns false if there is none, or if it overflows. */
static __always_inline bool parse_number(struct span *text, u64 *value)
{
	const char *c = text->start;
	u64 number = 0;

	for (; c < text->end && (u8)(*c - '0') < 10; c++) {
		if (__builtin_mul_overflow(number, 10, &number) ||
		    __builtin_add_overflow(number, *c - '0', &number))
			return false;
	}
	*value = number;
	if (c == text->start)
		return false;
	text->start = c;
	return true;
}

/* Consumes "LINE[.DISCRIMINATOR]". */
static __always_inline bool parse_location(struct span *text, struct sp_line_location *location)
{
	u64 line, discriminator = 0;

	if (!parse_number(text, &line) ||
	    (skip_prefix(text, ".") && !parse_number(text, &discriminator)))
		return false;
	*location = (struct sp_line_location){ .line = line, .discriminator = discriminator };
	return line <= UINT32_MAX && discriminator <= UINT32_MAX;
}

/* Removes the last colon and what follows from @text. Returns what follows, or an empty span. */
static struct span split_last_field(struct span *text)
{
	const char *colon = memrchr(text->start, ':', text->end - text->start), *end = text->end;

	if (!colon || colon == text->start)
		return (struct span){ .start = end, .end = end };
	text->end = colon;
	return (struct span){ .start = colon + 1, .end = end };
}

/* Removes a final ":NUMBER" from @text, and leaves at least one character. */
static bool parse_last_number(struct span *text, u64 *value)
{
	struct span field = split_last_field(text);

	return parse_number(&field, value) && field.start == field.end;
}

static u32 intern_name(struct parser *parser, struct span name)
{
	return sp_profile_reader__intern_name(parser->reader, name.start, name.end - name.start);
}

static u32 report_syntax_error(struct parser *parser, const char *expected)
{
	size_t len = parser->line.end - parser->line.start;

	return sp_profile_reader__fail(parser->reader, "expected %s, not '%.*s'", expected,
				       (int)min_t(size_t, len, MAX_QUOTED_LEN), parser->line.start);
}

static void begin_node(struct parser *parser, u32 node, size_t indent, u64 total_samples)
{
	sp_vec__push(&parser->stack, {
					     .node = node,
					     .indent = indent,
					     .first_record = parser->reader->records.nr,
					     .total_samples = total_samples,
				     });
	sp_profile_reader__check_depth(parser->reader, parser->stack.nr);
}

/* Ends the nodes whose headers are indented by @indent or more. */
static void end_nodes(struct parser *parser, size_t indent)
{
	while (parser->stack.nr && parser->stack.v[parser->stack.nr - 1].indent >= indent) {
		const struct open_node *open = &parser->stack.v[--parser->stack.nr];

		sp_profile_reader__end_node(parser->reader, open->node, open->first_record,
					    open->total_samples);
	}
}

/* Returns the node of the context in @text, which follows a "[", or 0 after an error. */
static u32 parse_context(struct parser *parser, struct span text)
{
	struct sp_line_location call = {}, next_call = {};
	u32 node = 0;

	if (text.start == text.end || *--text.end != ']')
		return report_syntax_error(parser, "a context that ends with ']'");
	for (size_t depth = 1; sp_profile_reader__check_depth(parser->reader, depth); depth++) {
		const char *separator = memmem(text.start, text.end - text.start,
					       SP_FRAME_SEPARATOR, strlen(SP_FRAME_SEPARATOR));
		struct span name = { .start = text.start, .end = separator ?: text.end };
		bool is_valid = name.start < name.end;

		if (separator) {
			struct span field = split_last_field(&name);

			is_valid = parse_location(&field, &next_call) && field.start == field.end;
		}
		if (!is_valid)
			return report_syntax_error(parser,
						   "a context such as [main:4 @ parse:2.1 @ leaf]");
		node = sp_profile_reader__findnew_context(parser->reader, node, call.line,
							  call.discriminator,
							  intern_name(parser, name));
		if (!separator)
			return node;
		call = next_call;
		text.start = separator + strlen(SP_FRAME_SEPARATOR);
	}
	return 0;
}

static bool split_header(struct span *text, u64 *total_samples, u64 *head_samples)
{
	return parse_last_number(text, head_samples) && parse_last_number(text, total_samples);
}

static void parse_header(struct parser *parser)
{
	struct sp_profile *profile = parser->reader->profile;
	struct span text = parser->line;
	u64 total_samples, head_samples;
	bool is_context;
	u32 node;

	if (!split_header(&text, &total_samples, &head_samples)) {
		report_syntax_error(parser, "NAME:TOTAL:HEAD, or an indented line");
		return;
	}
	is_context = skip_prefix(&text, "[");
	if (profile->nodes.nr > 1 && is_context != profile->has_contexts) {
		report_syntax_error(
			parser, is_context ? "a name without a context, as on the earlier lines" :
					     "a context in brackets, as on the earlier lines");
		return;
	}
	profile->has_contexts = is_context;
	node = is_context ? parse_context(parser, text) :
			    sp_profile__findnew_root(profile, intern_name(parser, text));
	if (!node)
		return;
	sp_sat_add_to(&profile->nodes.v[node].head_samples, head_samples);
	begin_node(parser, node, 0, total_samples);
}

static bool parse_metadata(struct parser *parser, u32 node, struct span text)
{
	struct sp_profile *profile = parser->reader->profile;
	bool is_checksum = skip_prefix(&text, "CFGChecksum:");
	u64 value;

	/* It marks the functions without inlinees in a file that had the split layout. */
	if (!is_checksum && skip_prefix(&text, "Flat"))
		return text.start == text.end;
	if (!is_checksum && !skip_prefix(&text, "Attributes:"))
		return false;
	skip_blanks(&text);
	if (!parse_number(&text, &value) || text.start != text.end)
		return false;
	if (is_checksum) {
		profile->by_probes = true;
		*sp_vec__get_or_grow(&profile->node_checksums, node) = value;
	} else {
		if (value & SP_NODE_PREINLINED)
			profile->preinlined = true;
		sp_profile_reader__set_attributes(parser->reader, node, value);
	}
	return true;
}

/* A name can contain colons and spaces, so it ends at the first ":COUNT" that ends a word. */
static bool parse_call_targets(struct parser *parser, struct sp_line_location location,
			       struct span text)
{
	for (skip_blanks(&text); text.start < text.end; skip_blanks(&text)) {
		struct span name = { .start = text.start };
		u64 count;

		text.start++;
		do {
			name.end = memchr(text.start, ':', text.end - text.start);
			if (!name.end)
				return false;
			text.start = name.end + 1;
		} while (!parse_number(&text, &count) ||
			 (text.start < text.end && !is_blank(*text.start)));
		sp_profile_reader__push_count(parser->reader, location.line, location.discriminator,
					      intern_name(parser, name), count);
	}
	return true;
}

static bool parse_record(struct parser *parser, u32 node, size_t indent)
{
	struct span text = parser->line, rest;
	struct sp_line_location location;
	u64 count;

	if (!parse_location(&text, &location) || !skip_prefix(&text, ":"))
		return false;
	skip_blanks(&text);
	rest = text;
	if (parse_number(&rest, &count) && (rest.start == rest.end || is_blank(*rest.start))) {
		sp_profile_reader__push_count(parser->reader, location.line, location.discriminator,
					      0, count);
		return parse_call_targets(parser, location, rest);
	}
	if (skip_prefix(&rest, "vtables "))
		return sp_profile_reader__fail(parser->reader,
					       "profiles with vtable counts are not supported");
	/*
	 * A malformed count must not pass for the name of an inlinee. Only a GUID has a digit
	 * first.
	 */
	if (rest.start < rest.end &&
	    (rest.start > text.start ? *rest.start != ':' : !!strchr("+-0123456789", *rest.start)))
		return false;
	if (!parse_last_number(&text, &count))
		return false;
	node = sp_profile_reader__push_inlinee(parser->reader, node, location.line,
					       location.discriminator, intern_name(parser, text));
	begin_node(parser, node, indent, count);
	return true;
}

static void parse_indented_line(struct parser *parser, size_t indent)
{
	struct span text = parser->line;
	u32 node;

	if (!parser->stack.nr) {
		report_syntax_error(parser, "NAME:TOTAL:HEAD without indentation");
		return;
	}
	node = parser->stack.v[parser->stack.nr - 1].node;
	if (skip_prefix(&text, "!")) {
		if (!parse_metadata(parser, node, text))
			report_syntax_error(parser, "!CFGChecksum: NUMBER or !Attributes: NUMBER");
	} else if (!parse_record(parser, node, indent)) {
		report_syntax_error(parser,
				    "OFFSET: COUNT [CALLEE:COUNT]... or OFFSET: INLINEE:TOTAL");
	}
}

/**
 * struct line_splitter - Splits text into lines.
 * @text: The remaining text.
 * @terminator: '\n', or '\r' for text without any '\n'.
 * @line_number: The number of the last line returned.
 */
struct line_splitter {
	struct span text;
	char terminator;
	size_t line_number;
};

static struct line_splitter make_line_splitter(struct sp_bytes bytes)
{
	const char *start = (const char *)bytes.data;

	return (struct line_splitter){
		.text = { .start = start, .end = start + bytes.size },
		.terminator = memchr(start, '\n', bytes.size) ? '\n' : '\r',
	};
}

/* Finds the next line that is not blank or a comment. Returns false at the end of the text. */
static __always_inline bool read_line(struct line_splitter *lines, struct span *line,
				      size_t *indent)
{
	struct span *text = &lines->text;

	while (text->start < text->end) {
		const char *start;

		/* Concatenated files can have a byte order mark on any line. */
		skip_prefix(text, "\xef\xbb\xbf");
		start = text->start;
		line->start = start;
		line->end = memchr(start, lines->terminator, text->end - start) ?: text->end;
		text->start = line->end < text->end ? line->end + 1 : text->end;
		lines->line_number++;
		while (line->end > start && (is_blank(line->end[-1]) || line->end[-1] == '\r'))
			line->end--;
		while (line->start < line->end && *line->start == ' ')
			line->start++;
		*indent = line->start - start;
		if (line->start < line->end && *line->start != '#')
			return true;
	}
	return false;
}

bool sp_starts_with_text_header(struct sp_bytes bytes)
{
	struct line_splitter lines = make_line_splitter(bytes);
	u64 total_samples, head_samples;
	struct span line;
	size_t indent;

	return read_line(&lines, &line, &indent) &&
	       split_header(&line, &total_samples, &head_samples);
}

void sp_read_text(struct sp_profile_reader *reader)
{
	struct sp_bytes bytes = { .data = reader->in.data, .size = reader->in.end };
	struct line_splitter lines = make_line_splitter(bytes);
	const char *nul = memchr(bytes.data, 0, bytes.size);
	struct parser parser = { .reader = reader };
	size_t indent;

	reader->stored->has_unique_suffixes = true;
	while (!reader->err && read_line(&lines, &parser.line, &indent)) {
		reader->line_number = lines.line_number;
		end_nodes(&parser, indent);
		if (nul && nul < parser.line.end)
			sp_profile_reader__fail(reader, "the text contains a NUL byte");
		else if (*parser.line.start == '\t')
			sp_profile_reader__fail(
				reader,
				"the indentation has a tab, whose depth is ambiguous. Use spaces");
		else if (indent)
			parse_indented_line(&parser, indent);
		else
			parse_header(&parser);
	}
	end_nodes(&parser, 0);
	sp_vec__free(&parser.stack);
}
