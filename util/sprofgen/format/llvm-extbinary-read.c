// SPDX-License-Identifier: GPL-2.0
/*
 * Reads LLVM's extensible binary format, and the older binary format, which is a summary, a name
 * table and profiles without a section table. Summaries and offset tables are derived data, which
 * the writers compute again.
 */
#include <stdio.h>
#include <zlib.h>

#include "util/sprofgen/format/llvm-extbinary.h"
#include "util/sprofgen/format/profile-reader.h"

/* The largest ratio that the deflate format allows. */
#define MAX_COMPRESSION_RATIO 1032

struct parser {
	struct sp_profile_reader *reader;
	struct sp_cursor *in;
	DECLARE_VEC(u32) names; /* by index in the name table: the name id, or 0 */
	DECLARE_VEC(u32) contexts; /* by index in the context table: the node */
	u64 flags;   /* of the current section */
	u64 decompressed_size;  /* of all sections so far */
};

static inline u32 read_name(struct parser *parser)
{
	u64 index = sp_cursor__read_uleb128(parser->in);

	if (likely(index < parser->names.nr && parser->names.v[index]))
		return parser->names.v[index];
	return sp_profile_reader__fail(parser->reader,
				       "name index %llu is invalid in a table of %zu names",
				       (unsigned long long)index, parser->names.nr);
}

/* Reads the key of a top-level profile. Returns its node, or 0 after an error. */
static u32 read_key(struct parser *parser)
{
	struct sp_profile *profile = parser->reader->profile;
	u64 index;

	if (!profile->has_contexts) {
		u32 name = read_name(parser);

		return name ? sp_profile__findnew_root(profile, name) : 0;
	}
	index = sp_cursor__read_uleb128(parser->in);
	if (index < parser->contexts.nr)
		return parser->contexts.v[index];
	return sp_profile_reader__fail(parser->reader,
				       "context index %llu is invalid in a table of %zu contexts",
				       (unsigned long long)index, parser->contexts.nr);
}

static void read_summary(struct parser *parser)
{
	struct sp_profile_reader *reader = parser->reader;

	if (parser->flags & SP_SUMMARY_VTABLES)
		sp_profile_reader__fail(reader, "profiles with vtable counts are not supported");
	if (reader->profile->nodes.nr > 1)
		sp_profile_reader__fail(reader, "the summary must precede the profiles");
	reader->stored->partial = parser->flags & SP_SUMMARY_PARTIAL;
	reader->profile->has_contexts = parser->flags & SP_SUMMARY_CONTEXTS;
	reader->profile->flow_sensitive = parser->flags & SP_SUMMARY_FLOW_SENSITIVE;
	reader->profile->preinlined = parser->flags & SP_SUMMARY_PREINLINED;
	/* The total, the largest count and head count, and the numbers of counts and functions. */
	for (int i = 0; i < 5; i++)
		sp_cursor__read_uleb128(parser->in);
	for (u64 nr = 3ULL * sp_cursor__read_uleb128_u32(parser->in); nr && !parser->in->failed;
	     nr--)
		sp_cursor__read_uleb128(parser->in);
}

static void read_names(struct parser *parser)
{
	struct sp_cursor *in = parser->in;

	parser->reader->stored->has_unique_suffixes = parser->flags & SP_NAMES_UNIQUE_SUFFIX;
	parser->names.nr = 0;
	for (u64 nr = sp_cursor__read_uleb128(in); nr && !in->failed; nr--) {
		char guid[24];
		const char *name = guid;

		if (parser->flags & SP_NAMES_FIXED_LENGTH_MD5)
			snprintf(guid, sizeof(guid), "%llu",
				 (unsigned long long)sp_cursor__read_le(in, 8));
		else if (parser->flags & SP_NAMES_MD5)
			snprintf(guid, sizeof(guid), "%llu",
				 (unsigned long long)sp_cursor__read_uleb128(in));
		else
			name = sp_cursor__read_str(in);
		sp_vec__push(&parser->names,
			     sp_profile_reader__intern_name(parser->reader, name, strlen(name)));
	}
}

static void read_contexts(struct parser *parser)
{
	struct sp_profile_reader *reader = parser->reader;
	struct sp_cursor *in = parser->in;

	for (u64 nr = sp_cursor__read_uleb128(in); nr && !in->failed; nr--) {
		u32 nr_frames = sp_cursor__read_uleb128_u32(in), node = 0, line = 0,
		    discriminator = 0;

		if (!reader->profile->has_contexts)
			sp_profile_reader__fail(reader,
						"the summary does not declare calling contexts");
		if (!nr_frames)
			sp_profile_reader__fail(reader, "a context has no frames");
		sp_profile_reader__check_depth(reader, nr_frames);
		for (u32 name; nr_frames && (name = read_name(parser)) && !in->failed;
		     nr_frames--) {
			node = sp_profile_reader__findnew_context(reader, node, line, discriminator,
								  name);
			line = sp_cursor__read_uleb128_u32(in);
			discriminator = sp_cursor__read_uleb128_u32(in);
		}
		sp_vec__push(&parser->contexts, node);
	}
}

static void read_body(struct parser *parser, u32 node, size_t depth)
{
	struct sp_profile_reader *reader = parser->reader;
	struct sp_cursor *in = parser->in;
	u64 total_samples = sp_cursor__read_uleb128(in);
	size_t first = reader->records.nr;

	sp_profile_reader__check_depth(reader, depth);
	for (u64 nr = sp_cursor__read_uleb128(in); nr && !in->failed; nr--) {
		u32 line = sp_cursor__read_uleb128_u32(in);
		u32 discriminator = sp_cursor__read_uleb128_u32(in);

		sp_profile_reader__push_count(reader, line, discriminator, 0,
					      sp_cursor__read_uleb128(in));
		for (u64 nr_calls = sp_cursor__read_uleb128(in); nr_calls && !in->failed;
		     nr_calls--) {
			u32 callee = read_name(parser);

			sp_profile_reader__push_count(reader, line, discriminator, callee,
						      sp_cursor__read_uleb128(in));
		}
	}
	for (u64 nr = sp_cursor__read_uleb128(in); nr && !in->failed; nr--) {
		u32 line = sp_cursor__read_uleb128_u32(in);
		u32 discriminator = sp_cursor__read_uleb128_u32(in);
		u32 name = read_name(parser);

		read_body(parser,
			  sp_profile_reader__push_inlinee(reader, node, line, discriminator, name),
			  depth + 1);
	}
	sp_profile_reader__end_node(reader, node, first, total_samples);
}

static void read_profiles(struct parser *parser)
{
	while (sp_cursor__remaining(parser->in)) {
		u64 head_samples = sp_cursor__read_uleb128(parser->in);
		u32 node = read_key(parser);

		if (parser->in->failed)
			return;
		sp_sat_add_to(&parser->reader->profile->nodes.v[node].head_samples, head_samples);
		read_body(parser, node, 1);
	}
}

static void read_symbols(struct parser *parser)
{
	while (sp_cursor__remaining(parser->in)) {
		const char *text = sp_cursor__read_str(parser->in);
		u32 name = sp_profile_reader__intern_name(parser->reader, text, strlen(text));

		if (name)
			sp_vec__push(&parser->reader->profile->symbol_list, name);
	}
}

/*
 * Returns the inlinee of @node at @call, or 0. The metadata mostly has the order of the records, so
 * the next inlinee from index @position is tried first, which saves a cache miss in a hash table.
 */
static u32 find_inlinee(struct sp_profile *profile, u32 node, struct sp_line_location call,
			u32 *position)
{
	const struct sp_node *parent = sp_profile__get_node(profile, node);
	const struct sp_record *record;

	while (*position < parent->nr && !parent->records[*position].child)
		++*position;
	if (*position < parent->nr) {
		record = &parent->records[(*position)++];
		if (!memcmp(&profile->locations.v[record->location], &call, sizeof(call)))
			return record->child;
	}
	record = sp_node__find_record(parent, sp_profile__findnew_location(profile, call.line,
									   call.discriminator,
									   call.callee));
	return record ? record->child : 0;
}

/* Like LLVM, this skips the metadata of an instance that has no profile, for which @node is 0. */
static void read_node_metadata(struct parser *parser, u32 node, size_t depth)
{
	struct sp_profile *profile = parser->reader->profile;
	struct sp_cursor *in = parser->in;
	u64 checksum = parser->flags & SP_METADATA_PROBES ? sp_cursor__read_uleb128(in) : 0;
	u64 attributes = parser->flags & SP_METADATA_ATTRIBUTES ? sp_cursor__read_uleb128(in) : 0;
	u32 position = 0;

	sp_profile_reader__check_depth(parser->reader, depth);
	if (profile->nodes.v[node].flags & SP_NODE_SAMPLED) {
		if (checksum)
			*sp_vec__get_or_grow(&profile->node_checksums, node) = checksum;
		sp_profile_reader__set_attributes(parser->reader, node, attributes);
	}
	if (profile->has_contexts)
		return;
	for (u64 nr = sp_cursor__read_uleb128(in); nr && !in->failed; nr--) {
		struct sp_line_location call;

		call.line = sp_cursor__read_uleb128_u32(in);
		call.discriminator = sp_cursor__read_uleb128_u32(in);
		call.callee = read_name(parser);
		read_node_metadata(parser, find_inlinee(profile, node, call, &position), depth + 1);
	}
}

static void read_metadata(struct parser *parser)
{
	if (parser->flags & SP_METADATA_PROBES)
		parser->reader->profile->by_probes = true;
	while (sp_cursor__remaining(parser->in))
		read_node_metadata(parser, read_key(parser), 1);
}

static const struct section_reader {
	enum sp_section_type type;
	const char *name;
	void (*read)(struct parser *parser);
} section_readers[] = {
	{ .type = SP_SECTION_SUMMARY, .name = "summary", .read = read_summary },
	{ .type = SP_SECTION_NAMES, .name = "name table", .read = read_names },
	{ .type = SP_SECTION_CONTEXTS, .name = "context table", .read = read_contexts },
	{ .type = SP_SECTION_PROFILES, .name = "function profiles", .read = read_profiles },
	{ .type = SP_SECTION_SYMBOLS, .name = "symbol list", .read = read_symbols },
	{ .type = SP_SECTION_METADATA, .name = "function metadata", .read = read_metadata },
};

/* Points the cursor at the decompressed section, and returns its data, which the caller frees. */
static u8 *decompress_section(struct parser *parser)
{
	struct sp_profile_reader *reader = parser->reader;
	u64 size = sp_cursor__read_uleb128(parser->in);
	u64 compressed_size = sp_cursor__read_uleb128(parser->in);
	const u8 *compressed = sp_cursor__read_bytes(parser->in, compressed_size);
	uLongf actual_size = size;
	u8 *data;

	sp_sat_add_to(&parser->decompressed_size, size);
	if (parser->decompressed_size > SP_MAX_PROFILE_SIZE)
		sp_profile_reader__fail(reader, "the decompressed size exceeds the limit of 4 GiB");
	if (size / MAX_COMPRESSION_RATIO > compressed_size)
		sp_profile_reader__fail(reader, "%llu bytes cannot decompress to %llu bytes",
					(unsigned long long)compressed_size,
					(unsigned long long)size);
	if (parser->in->failed)
		return NULL;
	data = sp_calloc_dense(size, 1);
	if (uncompress(data, &actual_size, compressed, compressed_size) != Z_OK ||
	    actual_size != size) {
		sp_profile_reader__fail(reader, "the compressed data is corrupt");
		return data;
	}
	*parser->in = sp_cursor__from_bytes((struct sp_bytes){ .data = data, .size = size });
	reader->is_decompressed = true;
	reader->stored->compressed = true;
	return data;
}

static void read_section(struct parser *parser, const struct section_reader *section, u64 offset,
			 u64 size)
{
	struct sp_profile_reader *reader = parser->reader;
	struct sp_cursor table = *parser->in;
	u8 *decompressed = NULL;

	reader->section = section->name;
	parser->in->offset = offset;
	parser->in->end = offset + size;
	if (size && (parser->flags & SP_SECTION_COMPRESSED))
		decompressed = decompress_section(parser);
	if (size && !parser->in->failed)
		section->read(parser);
	if (sp_cursor__remaining(parser->in))
		sp_profile_reader__fail(reader, "%zu bytes remain after its contents",
					sp_cursor__remaining(parser->in));
	if (sp_profile_reader__check(reader))
		*parser->in = table;
	reader->is_decompressed = false;
	free(decompressed);
}

static void read_sections(struct parser *parser)
{
	struct sp_cursor *in = parser->in;
	u64 file_size = in->end, total_size = 0;

	for (u64 nr = sp_cursor__read_le(in, 8); nr && !in->failed; nr--) {
		u64 type, offset, size;

		parser->reader->section = "section table";
		type = sp_cursor__read_le(in, 8);
		parser->flags = sp_cursor__read_le(in, 8);
		offset = sp_cursor__read_le(in, 8);
		size = sp_cursor__read_le(in, 8);
		if (sp_sat_add(offset, size) > file_size)
			sp_profile_reader__fail(
				parser->reader,
				"the file is truncated: it has %llu bytes, but a section ends at offset %llu",
				(unsigned long long)file_size,
				(unsigned long long)sp_sat_add(offset, size));
		total_size += size;
		if (total_size > file_size)
			sp_profile_reader__fail(parser->reader, "the sections overlap");
		/* Like LLVM, this skips sections of unknown types. */
		for (size_t i = 0; i < ARRAY_SIZE(section_readers) && !in->failed; i++) {
			if (section_readers[i].type == type)
				read_section(parser, &section_readers[i], offset, size);
		}
	}
}

static void read_without_sections(struct parser *parser)
{
	parser->reader->section = "binary profile";
	read_summary(parser);
	read_names(parser);
	read_profiles(parser);
	parser->reader->stored->has_unique_suffixes = true;
}

void sp_read_extbinary(struct sp_profile_reader *reader)
{
	struct parser parser = { .reader = reader, .in = &reader->in };
	u64 magic = sp_cursor__read_uleb128(parser.in);
	u64 version = sp_cursor__read_uleb128(parser.in);

	if (version != SP_EXTBINARY_VERSION)
		sp_profile_reader__fail(reader, "format version %llu is not supported, only %d",
					(unsigned long long)version, SP_EXTBINARY_VERSION);
	else if (magic == SP_EXTBINARY_MAGIC)
		read_sections(&parser);
	else
		read_without_sections(&parser);
	sp_vec__free(&parser.names);
	sp_vec__free(&parser.contexts);
}
