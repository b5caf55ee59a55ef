// SPDX-License-Identifier: GPL-2.0
/* Reads GCC's .afdo format, versions 1 to 3. The summary is derived data, which is skipped. */
#include "util/sprofgen/format/gcov-tags.h"
#include "util/sprofgen/format/profile-reader.h"

struct parser {
	struct sp_profile_reader *reader;
	struct sp_cursor *in;
	struct sp_gcov_metadata *metadata;
	/* By index in the name table. Both are string ids, or 0. */
	DECLARE_VEC(struct name_entry { u32 name, file; }) names;
};

static u32 read_u32(struct parser *parser)
{
	return sp_cursor__read_le(parser->in, 4);
}

static u64 read_counter(struct parser *parser)
{
	return sp_cursor__read_le(parser->in, 8);
}

static void read_tag(struct parser *parser, u32 expected, const char *section)
{
	u32 tag;

	if (parser->in->failed)
		return;
	parser->reader->section = section;
	tag = read_u32(parser);
	if (tag != expected)
		sp_profile_reader__fail(parser->reader, "expected tag %#x, not %#x", expected, tag);
	/* The length is unreliable, and GCC ignores it. */
	if (expected != SP_GCOV_TAG_SUMMARY)
		read_u32(parser);
}

static void skip_summary(struct parser *parser)
{
	read_tag(parser, SP_GCOV_TAG_SUMMARY, "summary");
	sp_cursor__read_bytes(parser->in, 5 * sizeof(u64));
	sp_cursor__read_bytes(parser->in,
			      sp_sat_mul(read_counter(parser), sizeof(u32) + 2 * sizeof(u64)));
}

static u32 read_string(struct parser *parser)
{
	u64 size = (u64)read_u32(parser) * (parser->metadata->version == 1 ? 4 : 1);
	const char *text = (const char *)sp_cursor__read_bytes(parser->in, size);

	if (!text || !size)
		return 0;
	if (text[size - 1])
		return sp_profile_reader__fail(parser->reader, "a string has no terminator");
	return sp_profile_reader__intern_name(parser->reader, text, strlen(text));
}

static void read_names(struct parser *parser)
{
	bool has_files = parser->metadata->version >= 3;
	DECLARE_VEC(u32) files = {};

	read_tag(parser, SP_GCOV_TAG_NAMES, "name table");
	for (u32 nr = has_files ? read_u32(parser) : 0; nr && !parser->in->failed; nr--)
		sp_vec__push(&files, read_string(parser));
	for (u32 nr = read_u32(parser); nr && !parser->in->failed; nr--) {
		struct name_entry entry = { .name = read_string(parser) };
		u32 index = has_files ? read_u32(parser) : SP_GCOV_NO_FILE;

		if (index < files.nr)
			entry.file = files.v[index];
		else if (index != SP_GCOV_NO_FILE)
			sp_profile_reader__fail(parser->reader,
						"file index %u is invalid in a table of %zu files",
						index, files.nr);
		if (entry.name && entry.file && !sp_map__get(&parser->metadata->files, entry.name))
			*sp_map__findnew(&parser->metadata->files, entry.name) = entry.file;
		sp_vec__push(&parser->names, entry);
	}
	sp_vec__free(&files);
}

static struct name_entry get_name(struct parser *parser, u64 index)
{
	if (index < parser->names.nr && parser->names.v[index].name)
		return parser->names.v[index];
	sp_profile_reader__fail(parser->reader,
				"name index %llu is invalid in a table of %zu names",
				(unsigned long long)index, parser->names.nr);
	return (struct name_entry){};
}

static struct sp_line_location read_location(struct parser *parser)
{
	u32 packed = read_u32(parser);

	return (struct sp_line_location){
		.line = packed >> SP_GCOV_LINE_SHIFT,
		.discriminator = packed % (1U << SP_GCOV_LINE_SHIFT),
	};
}

/* Returns the count of the position. */
static u64 read_position(struct parser *parser)
{
	struct sp_line_location location = read_location(parser);
	u32 nr_targets = read_u32(parser);
	u64 count = read_counter(parser);

	sp_profile_reader__push_count(parser->reader, location.line, location.discriminator, 0,
				      count);
	for (; nr_targets && !parser->in->failed; nr_targets--) {
		u32 callee;

		/* The histogram type, which GCC ignores. */
		read_u32(parser);
		callee = get_name(parser, read_counter(parser)).name;
		sp_profile_reader__push_count(parser->reader, location.line, location.discriminator,
					      callee, read_counter(parser));
	}
	return count;
}

/* Reads an instance after its name. Returns the sum of its counts, which the file does not have. */
static u64 read_instance(struct parser *parser, u32 node, size_t depth)
{
	struct sp_profile_reader *reader = parser->reader;
	u32 nr_positions = read_u32(parser);
	u32 nr_inlinees = read_u32(parser);
	size_t first = reader->records.nr;
	u64 total_samples = 0;

	sp_profile_reader__check_depth(reader, depth);
	for (; nr_positions && !parser->in->failed; nr_positions--)
		sp_sat_add_to(&total_samples, read_position(parser));
	for (; nr_inlinees && !parser->in->failed; nr_inlinees--) {
		struct sp_line_location call = read_location(parser);
		u32 name = get_name(parser, read_u32(parser)).name;
		u32 inlinee = sp_profile_reader__push_inlinee(reader, node, call.line,
							      call.discriminator, name);

		sp_sat_add_to(&total_samples, read_instance(parser, inlinee, depth + 1));
	}
	sp_profile_reader__end_node(reader, node, first, total_samples);
	return total_samples;
}

static void read_function(struct parser *parser)
{
	struct sp_profile *profile = parser->reader->profile;
	u64 head_samples = read_counter(parser);
	u64 timestamp = parser->metadata->version >= 3 ? read_counter(parser) : 0;
	u32 index = read_u32(parser), node;
	struct name_entry entry = get_name(parser, index);

	if (parser->in->failed)
		return;
	/* A static function of another file has this name. Distinguish them as the writer does. */
	if (entry.file && entry.file != sp_map__get(&parser->metadata->files, entry.name)) {
		char *text = sp_asprintf("%s" SP_GCOV_STATIC_SUFFIX "%u",
					 sp_string_pool__get(profile->names, entry.name), index);

		entry.name = sp_string_pool__intern(profile->names, text);
		*sp_map__findnew(&parser->metadata->files, entry.name) = entry.file;
		free(text);
	}
	if (timestamp)
		*sp_map__findnew(&parser->metadata->timestamps, entry.name) = timestamp;
	node = sp_profile__findnew_root(profile, entry.name);
	sp_sat_add_to(&profile->nodes.v[node].head_samples, head_samples);
	read_instance(parser, node, 1);
}

void sp_read_gcov(struct sp_profile_reader *reader)
{
	struct parser parser = { .reader = reader,
				 .in = &reader->in,
				 .metadata = &reader->stored->gcov };
	u32 version;

	read_u32(&parser);
	version = read_u32(&parser);
	if (version < 1 || version > SP_GCOV_MAX_VERSION)
		sp_profile_reader__fail(
			reader,
			"version %#x is not an .afdo version from 1 to %d. A .gcda file is not a sample profile",
			version, SP_GCOV_MAX_VERSION);
	read_u32(&parser);
	parser.metadata->version = version;
	if (version >= 3)
		skip_summary(&parser);
	read_names(&parser);
	read_tag(&parser, SP_GCOV_TAG_FUNCTIONS, "function profiles");
	for (u32 nr = read_u32(&parser); nr && !parser.in->failed; nr--)
		read_function(&parser);
	/* GCC requires this section. The working sets that can follow it are unused. */
	read_tag(&parser, SP_GCOV_TAG_MODULES, "module table");
	read_u32(&parser);
	sp_vec__free(&parser.names);
}
