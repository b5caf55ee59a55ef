// SPDX-License-Identifier: GPL-2.0
/* Writes LLVM's extensible binary format. */
#include "util/sprofgen/format/llvm-extbinary.h"

#include <errno.h>
#include <zlib.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/base/worker-pool.h"
#include "util/sprofgen/format/llvm.h"
#include "util/sprofgen/profile/summary.h"

/* In the order of the table, which is the order in which LLVM reads them. */
enum section {
	SUMMARY,
	NAMES,
	CONTEXTS,
	OFFSETS,
	PROFILES,
	SYMBOLS,
	METADATA,
	NR_SECTIONS
};

static const u64 section_types[NR_SECTIONS] = {
	[SUMMARY] = SP_SECTION_SUMMARY,	  [NAMES] = SP_SECTION_NAMES,
	[CONTEXTS] = SP_SECTION_CONTEXTS, [OFFSETS] = SP_SECTION_OFFSETS,
	[PROFILES] = SP_SECTION_PROFILES, [SYMBOLS] = SP_SECTION_SYMBOLS,
	[METADATA] = SP_SECTION_METADATA,
};

/* The order in the file. LLVM takes the end of the last section as the end of the file. */
static const enum section file_order[NR_SECTIONS] = {
	SUMMARY, NAMES, CONTEXTS, PROFILES, SYMBOLS, OFFSETS, METADATA,
};

struct writer {
	const struct sp_profile *profile;
	const struct sp_extbinary_config *config;
	struct sp_write_order order;
	u32 *name_indexes;  /* by name id: the index in the name table */
	struct sp_buffer data[NR_SECTIONS];
	u64 flags[NR_SECTIONS];
};

static void write_summary(struct writer *writer)
{
	const struct sp_profile *profile = writer->profile;
	struct sp_buffer *out = &writer->data[SUMMARY];
	struct sp_summary summary;

	sp_summary__init(&summary, profile);
	sp_buffer__append_uleb128(out, summary.total);
	sp_buffer__append_uleb128(out, summary.max_count);
	sp_buffer__append_uleb128(out, summary.max_head);
	sp_buffer__append_uleb128(out, summary.nr_counts);
	sp_buffer__append_uleb128(out, summary.nr_functions);
	sp_buffer__append_uleb128(out, SP_NR_CUTOFFS);
	for (int i = 0; i < SP_NR_CUTOFFS; i++) {
		sp_buffer__append_uleb128(out, summary.cutoffs[i].percentile);
		sp_buffer__append_uleb128(out, summary.cutoffs[i].min_count);
		sp_buffer__append_uleb128(out, summary.cutoffs[i].nr_counts);
	}
	writer->flags[SUMMARY] = (profile->has_contexts ? SP_SUMMARY_CONTEXTS : 0) |
				 (profile->flow_sensitive ? SP_SUMMARY_FLOW_SENSITIVE : 0) |
				 (profile->preinlined ? SP_SUMMARY_PREINLINED : 0) |
				 (writer->config->partial ? SP_SUMMARY_PARTIAL : 0);
}

static void mark_names(struct writer *writer, u32 node)
{
	const struct sp_profile *profile = writer->profile;

	writer->name_indexes[sp_profile__get_name(profile, node)] = true;
	sp_node__for_each_record(record, sp_profile__get_node(profile, node)) {
		writer->name_indexes[profile->locations.v[record->location].callee] = true;
		if (record->child)
			mark_names(writer, record->child);
	}
}

static void write_names(struct writer *writer)
{
	struct sp_string_pool *names = writer->profile->names;
	struct sp_buffer *out = &writer->data[NAMES];
	u32 nr = 0;

	sp_vec__for_each(root, &writer->profile->roots) {
		if (*root)
			mark_names(writer, *root);
	}
	for (u32 name = 1; name < sp_string_pool__id_limit(names); name++)
		nr += writer->name_indexes[name];
	sp_buffer__append_uleb128(out, nr);

	nr = 0;
	writer->flags[NAMES] = writer->config->use_md5 ? SP_NAMES_MD5 | SP_NAMES_FIXED_LENGTH_MD5 :
							 0;
	if (writer->config->has_hashed_unique_suffixes)
		writer->flags[NAMES] |= SP_NAMES_UNIQUE_SUFFIX;
	for (u32 i = 0, name; (name = writer->order.sorted_names[i]); i++) {
		const char *text = sp_string_pool__get(names, name);

		if (!writer->name_indexes[name])
			continue;
		writer->name_indexes[name] = nr++;
		/* Without this flag, clang strips the suffix from the names that it looks up. */
		if (strstr(text, ".__uniq."))
			writer->flags[NAMES] |= SP_NAMES_UNIQUE_SUFFIX;
		if (writer->config->use_md5)
			sp_buffer__append_le(out, sp_string_pool__get_guid(names, name), 8);
		else
			sp_buffer__append(out, text, strlen(text) + 1);
	}
}

static void write_node_name(struct writer *writer, struct sp_buffer *out, u32 node)
{
	sp_buffer__append_uleb128(
		out, writer->name_indexes[sp_profile__get_name(writer->profile, node)]);
}

static void write_location(struct writer *writer, struct sp_buffer *out, u32 location)
{
	sp_buffer__append_uleb128(out, writer->profile->locations.v[location].line);
	sp_buffer__append_uleb128(out, writer->profile->locations.v[location].discriminator);
}

static void write_contexts(struct writer *writer)
{
	const struct sp_profile *profile = writer->profile;
	struct sp_write_order *order = &writer->order;
	struct sp_buffer *out = &writer->data[CONTEXTS];
	size_t nr = profile->has_contexts ? order->by_context.nr : 0;

	sp_buffer__append_uleb128(out, nr);
	for (size_t context = 0; context < nr; context++) {
		sp_write_order__get_frames(order, profile, order->by_context.v[context]);
		sp_buffer__append_uleb128(out, order->frames.nr);
		for (size_t i = order->frames.nr; i--;) {
			write_node_name(writer, out, order->frames.v[i]);
			write_location(writer, out,
				       i ? profile->nodes.v[order->frames.v[i - 1]].location : 0);
		}
	}
}

/* Writes the key of a top-level profile: its index in the context table or the name table. */
static void write_key(struct writer *writer, struct sp_buffer *out,
		      const struct sp_ordered_node *entry)
{
	if (writer->profile->has_contexts)
		sp_buffer__append_uleb128(out, entry->context);
	else
		write_node_name(writer, out, entry->node);
}

static void write_inlinees(struct writer *writer, struct sp_buffer *out, const struct sp_node *node,
			   void (*write_inlinee)(struct writer *writer, u32 node))
{
	u32 nr = 0;

	sp_node__for_each_record(record, node)
		nr += sp_record__is_inlinee(record, writer->profile);
	sp_buffer__append_uleb128(out, nr);
	sp_node__for_each_record(record, node) {
		if (!sp_record__is_inlinee(record, writer->profile))
			continue;
		write_location(writer, out, record->location);
		write_node_name(writer, out, record->child);
		write_inlinee(writer, record->child);
	}
}

static void write_body(struct writer *writer, u32 id)
{
	const struct sp_profile *profile = writer->profile;
	const struct sp_node *node = sp_profile__get_node(profile, id);
	struct sp_buffer *out = &writer->data[PROFILES];
	u32 nr = 0;

	sp_node__for_each_record(record, node)
		nr += !profile->locations.v[record->location].callee;
	sp_buffer__append_uleb128(out, node->total_samples);
	sp_buffer__append_uleb128(out, nr);
	sp_node__for_each_record(record, node) {
		if (profile->locations.v[record->location].callee)
			continue;
		sp_write_order__find_calls(&writer->order, profile, node, record);
		write_location(writer, out, record->location);
		sp_buffer__append_uleb128(out, record->count);
		sp_buffer__append_uleb128(out, writer->order.calls.nr);
		sp_vec__for_each(call, &writer->order.calls) {
			sp_buffer__append_uleb128(
				out, writer->name_indexes[profile->locations.v[(*call)->location]
								  .callee]);
			sp_buffer__append_uleb128(out, (*call)->count);
		}
	}
	write_inlinees(writer, out, node, write_body);
}

static void write_profiles(struct writer *writer)
{
	const struct sp_write_order *order = &writer->order;
	struct sp_buffer *out = &writer->data[PROFILES], *table = &writer->data[OFFSETS];
	u64 *offsets = sp_new_array(offsets, order->by_context.nr);

	sp_vec__for_each(entry, &order->by_total) {
		offsets[entry->context] = out->nr;
		sp_buffer__append_uleb128(out, writer->profile->nodes.v[entry->node].head_samples);
		write_key(writer, out, entry);
		write_body(writer, entry->node);
	}
	/* With contexts in order, the compiler loads a function and its callees sequentially. */
	sp_buffer__append_uleb128(table, order->by_context.nr);
	for (u32 i = 0; i < order->by_context.nr; i++) {
		write_key(writer, table,
			  &(struct sp_ordered_node){ .node = order->by_context.v[i],
						     .context = i });
		sp_buffer__append_uleb128(table, offsets[i]);
	}
	writer->flags[OFFSETS] = writer->profile->has_contexts ? SP_OFFSETS_ORDERED : 0;
	free(offsets);
}

static void write_symbols(struct writer *writer)
{
	const struct sp_string_pool *names = writer->profile->names;
	bool *is_listed = sp_new_array(is_listed, sp_string_pool__id_limit(names));

	sp_vec__for_each(name, &writer->profile->symbol_list)
		is_listed[*name] = true;
	for (const u32 *name = writer->order.sorted_names; *name; name++) {
		const char *text = sp_string_pool__get(names, *name);

		if (is_listed[*name])
			sp_buffer__append(&writer->data[SYMBOLS], text, strlen(text) + 1);
	}
	free(is_listed);
}

static void write_node_metadata(struct writer *writer, u32 id)
{
	const struct sp_profile *profile = writer->profile;
	const struct sp_node *node = sp_profile__get_node(profile, id);
	struct sp_buffer *out = &writer->data[METADATA];

	if (writer->flags[METADATA] & SP_METADATA_PROBES)
		sp_buffer__append_uleb128(out, sp_profile__get_node_checksum(profile, id));
	if (writer->flags[METADATA] & SP_METADATA_ATTRIBUTES)
		sp_buffer__append_uleb128(out, node->flags & SP_NODE_ATTRIBUTES);
	if (!profile->has_contexts)
		write_inlinees(writer, out, node, write_node_metadata);
}

static void write_metadata(struct writer *writer)
{
	const struct sp_profile *profile = writer->profile;

	if (profile->by_probes)
		writer->flags[METADATA] |= SP_METADATA_PROBES;
	if (profile->has_contexts || profile->preinlined || profile->has_merged_bases)
		writer->flags[METADATA] |= SP_METADATA_ATTRIBUTES;
	if (!writer->flags[METADATA])
		return;
	sp_vec__for_each(entry, &writer->order.by_total) {
		write_key(writer, &writer->data[METADATA], entry);
		write_node_metadata(writer, entry->node);
	}
}

/* Each function writes only its own buffers. The later ones need the name table. */
static void (*const first_sections[])(struct writer *) = { write_names, write_summary,
							   write_symbols };
static void (*const later_sections[])(struct writer *) = {
	write_profiles,
	write_metadata,
	write_contexts,
};

static void write_first_section(void *writer, size_t task, unsigned int worker __maybe_unused)
{
	first_sections[task](writer);
}

static void write_later_section(void *writer, size_t task, unsigned int worker __maybe_unused)
{
	later_sections[task](writer);
}

static int compress_section(struct sp_buffer *data)
{
	uLongf size = compressBound(data->nr);
	u8 *compressed = sp_new_array(compressed, size);
	int ret = compress(compressed, &size, data->v, data->nr);
	size_t raw_size = data->nr;

	data->nr = 0;
	sp_buffer__append_uleb128(data, raw_size);
	sp_buffer__append_uleb128(data, size);
	sp_buffer__append(data, compressed, size);
	free(compressed);
	return ret == Z_OK ? 0 : sp_error(-ENOMEM, "cannot compress the profile: %s", zError(ret));
}

static void write_file(struct writer *writer, struct sp_output *output)
{
	struct sp_buffer *out = &output->buffer;
	u64 offsets[NR_SECTIONS], offset;

	sp_buffer__append_uleb128(out, SP_EXTBINARY_MAGIC);
	sp_buffer__append_uleb128(out, SP_EXTBINARY_VERSION);
	sp_buffer__append_le(out, NR_SECTIONS, 8);
	offset = out->nr + NR_SECTIONS * 4 * 8;
	for (int i = 0; i < NR_SECTIONS; i++) {
		offsets[file_order[i]] = offset;
		offset += writer->data[file_order[i]].nr;
	}
	for (int i = 0; i < NR_SECTIONS; i++) {
		sp_buffer__append_le(out, section_types[i], 8);
		sp_buffer__append_le(out, writer->flags[i], 8);
		sp_buffer__append_le(out, offsets[i], 8);
		sp_buffer__append_le(out, writer->data[i].nr, 8);
	}
	for (int i = 0; i < NR_SECTIONS; i++) {
		sp_output__write_buffer(output);
		sp_vec__free(out);
		*out = writer->data[file_order[i]];
		writer->data[file_order[i]] = (struct sp_buffer){};
	}
}

int sp_write_extbinary(struct sp_output *output, const struct sp_profile *profile,
		       const struct sp_extbinary_config *config)
{
	struct writer writer = { .profile = profile, .config = config };
	int err = 0;

	sp_write_order__init(&writer.order, profile);
	writer.name_indexes =
		sp_new_array(writer.name_indexes, sp_string_pool__id_limit(profile->names));

	sp_worker_pool__run(config->jobs, ARRAY_SIZE(first_sections), write_first_section, &writer);
	sp_worker_pool__run(config->jobs, ARRAY_SIZE(later_sections), write_later_section, &writer);
	for (int i = 0; i < NR_SECTIONS; i++) {
		writer.flags[i] |= config->compress ? SP_SECTION_COMPRESSED : 0;
		if (!err && config->compress && writer.data[i].nr)
			err = compress_section(&writer.data[i]);
	}
	if (!err)
		write_file(&writer, output);

	for (int i = 0; i < NR_SECTIONS; i++)
		sp_vec__free(&writer.data[i]);
	sp_write_order__exit(&writer.order);
	free(writer.name_indexes);
	return err;
}
