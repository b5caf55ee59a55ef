// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/format/gcov.h"

#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/format/gcov-tags.h"
#include "util/sprofgen/format/write-order.h"
#include "util/sprofgen/profile/summary.h"

/* The names that occur in the file, in byte order. */
struct name_table {
	u32 *indexes;  /* by name: 1 + its index in @names, or 0 */
	DECLARE_VEC(u32) names;
};

struct writer {
	struct sp_buffer *buffer;
	const struct sp_profile *profile;
	const struct sp_gcov_metadata *metadata;
	struct sp_write_order order;
	struct name_table functions, files;
	DECLARE_VEC(struct {
		u64 count;
		u32 line, record;
	}) positions;
};

static void write_u32(struct writer *writer, u32 value)
{
	sp_buffer__append_le(writer->buffer, value, 4);
}

static void write_counter(struct writer *writer, u64 value)
{
	sp_buffer__append_le(writer->buffer, min_t(u64, value, SP_GCOV_MAX_COUNT), 8);
}

static void write_string(struct writer *writer, u32 name)
{
	const char *text = sp_string_pool__get(writer->profile->names, name);
	size_t size = strlen(text) + 1, padding = writer->metadata->version == 1 ? -size % 4 : 0;

	write_u32(writer, writer->metadata->version == 1 ? (size + padding) / 4 : size);
	sp_buffer__append(writer->buffer, text, size);
	sp_buffer__append_le(writer->buffer, 0, padding);
}

/* Return the offset of the content, to be passed to end_section(). */
static size_t begin_section(struct writer *writer, u32 tag)
{
	write_u32(writer, tag);
	write_u32(writer, 0);
	return writer->buffer->nr;
}

static void end_section(struct writer *writer, size_t start)
{
	u32 nr_words = htole32(DIV_ROUND_UP(writer->buffer->nr - start, 4));

	memcpy(writer->buffer->v + start - sizeof(nr_words), &nr_words, sizeof(nr_words));
}

/* Add the names whose entry in @table->indexes is nonzero, and assign their indexes. */
static void name_table__sort(struct name_table *table, const struct sp_write_order *order)
{
	for (const u32 *name = order->sorted_names; *name; name++) {
		if (!table->indexes[*name])
			continue;
		sp_vec__push(&table->names, *name);
		table->indexes[*name] = table->names.nr;
	}
}

static void build_name_tables(struct writer *writer)
{
	const struct sp_map *files = &writer->metadata->files;
	const struct sp_profile *profile = writer->profile;

	/* GCC reserves index 0. */
	sp_vec__push(&writer->functions.names, 0);
	sp_profile__for_each_sampled(id, profile) {
		writer->functions.indexes[sp_profile__get_name(profile, id)] = true;
		sp_node__for_each_record(record, sp_profile__get_node(profile, id))
			writer->functions.indexes[profile->locations.v[record->location].callee] =
				true;
	}
	name_table__sort(&writer->functions, &writer->order);
	sp_vec__for_each(function, &writer->functions.names) {
		if (sp_map__get(files, *function))
			writer->files.indexes[sp_map__get(files, *function)] = true;
	}
	name_table__sort(&writer->files, &writer->order);
}

static void write_summary(struct writer *writer)
{
	struct sp_summary summary;

	sp_summary__init(&summary, writer->profile);
	write_u32(writer, SP_GCOV_TAG_SUMMARY);
	write_counter(writer, summary.total);
	write_counter(writer, summary.max_count);
	write_counter(writer, summary.max_head);
	write_counter(writer, summary.nr_counts);
	write_counter(writer, summary.nr_functions);
	write_counter(writer, SP_NR_CUTOFFS);
	for (int i = 0; i < SP_NR_CUTOFFS; i++) {
		write_u32(writer, summary.cutoffs[i].percentile);
		write_counter(writer, summary.cutoffs[i].min_count);
		write_counter(writer, summary.cutoffs[i].nr_counts);
	}
}

static void write_names(struct writer *writer)
{
	size_t start = begin_section(writer, SP_GCOV_TAG_NAMES);

	if (writer->metadata->version >= 3) {
		write_u32(writer, writer->files.names.nr);
		sp_vec__for_each(file, &writer->files.names)
			write_string(writer, *file);
	}
	write_u32(writer, writer->functions.names.nr);
	sp_vec__for_each(function, &writer->functions.names) {
		u32 file = sp_map__get(&writer->metadata->files, *function);

		write_string(writer, *function);
		if (writer->metadata->version >= 3)
			write_u32(writer, file ? writer->files.indexes[file] - 1 : SP_GCOV_NO_FILE);
	}
	end_section(writer, start);
}

static void write_location(struct writer *writer, const struct sp_record *record)
{
	const struct sp_line_location *location = &writer->profile->locations.v[record->location];

	write_u32(writer, location->line << SP_GCOV_LINE_SHIFT | location->discriminator);
}

static u32 get_callee_index(const struct writer *writer, u32 location)
{
	return writer->functions.indexes[writer->profile->locations.v[location].callee] - 1;
}

static void write_position(struct writer *writer, const struct sp_node *node,
			   const struct sp_record *body)
{
	sp_write_order__find_calls(&writer->order, writer->profile, node, body);
	write_location(writer, body);
	write_u32(writer, writer->order.calls.nr);
	write_counter(writer, body->count);
	sp_vec__for_each(call, &writer->order.calls) {
		write_u32(writer, SP_GCOV_INDIRECT_CALL_HISTOGRAM);
		write_counter(writer, get_callee_index(writer, (*call)->location));
		write_counter(writer, (*call)->count);
	}
}

static void write_instance(struct writer *writer, u32 id)
{
	const struct sp_node *node = sp_profile__get_node(writer->profile, id);
	u32 nr_inlinees = 0;

	writer->positions.nr = 0;
	sp_node__for_each_record(record, node) {
		const struct sp_line_location *location =
			&writer->profile->locations.v[record->location];

		if (!location->callee)
			sp_vec__push(&writer->positions, {
								 .count = record->count,
								 .line = location->line,
								 .record = record - node->records,
							 });
		if (record->child)
			nr_inlinees++;
	}
	/*
	 * GCC 12 and older apply a line's last position to the whole line, so put the maximum last.
	 */
	sp_vec__sort_by(&writer->positions, count);
	sp_vec__sort_by(&writer->positions, line);

	write_u32(writer, get_callee_index(writer, node->location));
	write_u32(writer, writer->positions.nr);
	write_u32(writer, nr_inlinees);
	sp_vec__for_each(position, &writer->positions)
		write_position(writer, node, &node->records[position->record]);
	sp_node__for_each_record(record, node) {
		if (record->child) {
			write_location(writer, record);
			write_instance(writer, record->child);
		}
	}
}

static void write_functions(struct writer *writer)
{
	size_t start = begin_section(writer, SP_GCOV_TAG_FUNCTIONS);

	write_u32(writer, writer->order.by_context.nr);
	sp_vec__for_each(root, &writer->order.by_context) {
		u32 name = sp_profile__get_name(writer->profile, *root);

		write_counter(writer, sp_profile__get_node(writer->profile, *root)->head_samples);
		if (writer->metadata->version >= 3)
			write_counter(writer, sp_map__get(&writer->metadata->timestamps, name));
		write_instance(writer, *root);
	}
	end_section(writer, start);
}

static void write_zero_section(struct writer *writer, u32 tag, u32 nr_words)
{
	size_t start = begin_section(writer, tag);

	while (nr_words--)
		write_u32(writer, 0);
	end_section(writer, start);
}

void sp_write_gcov(struct sp_output *output, const struct sp_profile *profile,
		   const struct sp_gcov_metadata *metadata)
{
	struct writer writer = {
		.buffer = &output->buffer,
		.profile = profile,
		.metadata = metadata,
		.functions.indexes =
			sp_calloc(sp_string_pool__id_limit(profile->names), sizeof(u32)),
		.files.indexes = sp_calloc(sp_string_pool__id_limit(profile->names), sizeof(u32)),
	};

	sp_write_order__init(&writer.order, profile);
	build_name_tables(&writer);
	write_u32(&writer, SP_GCOV_MAGIC);
	write_u32(&writer, metadata->version);
	write_u32(&writer, 0);
	if (metadata->version >= 3)
		write_summary(&writer);
	write_names(&writer);
	write_functions(&writer);
	write_zero_section(&writer, SP_GCOV_TAG_MODULES, 1);
	write_zero_section(&writer, SP_GCOV_TAG_WORKING_SETS, 3 * SP_GCOV_NR_WORKING_SETS);

	sp_write_order__exit(&writer.order);
	sp_vec__free(&writer.positions);
	sp_vec__free(&writer.functions.names);
	sp_vec__free(&writer.files.names);
	free(writer.functions.indexes);
	free(writer.files.indexes);
}
