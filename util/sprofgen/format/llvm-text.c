// SPDX-License-Identifier: GPL-2.0
/* Writes LLVM's text format. */
#include <errno.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/format/llvm.h"

struct writer {
	const struct sp_profile *profile;
	struct sp_output *output;
	struct sp_buffer *out;
	struct sp_write_order order;
};

static void write_name(struct writer *writer, u32 name)
{
	const struct sp_pooled_string *text = &writer->profile->names->strings.v[name];

	sp_buffer__append(writer->out, text->text, text->len);
}

static void write_number(struct writer *writer, const char *prefix, u64 number)
{
	sp_buffer__append_str(writer->out, prefix);
	sp_buffer__append_decimal(writer->out, number);
}

static void write_location(struct writer *writer, u32 id)
{
	const struct sp_line_location *location = &writer->profile->locations.v[id];

	sp_buffer__append_location(writer->out, location->line, location->discriminator);
}

static void start_line(struct writer *writer, size_t depth)
{
	u8 *line = sp_vec__extend(writer->out, 1 + depth);

	line[0] = '\n';
	memset(line + 1, ' ', depth);
}

static void write_body(struct writer *writer, u32 id, size_t depth)
{
	const struct sp_profile *profile = writer->profile;
	const struct sp_node *node = sp_profile__get_node(profile, id);

	sp_output__write_if_full(writer->output);
	sp_node__for_each_record(record, node) {
		if (profile->locations.v[record->location].callee)
			continue;
		start_line(writer, depth);
		write_location(writer, record->location);
		write_number(writer, ": ", record->count);
		sp_write_order__find_calls(&writer->order, profile, node, record);
		sp_vec__for_each(call, &writer->order.calls) {
			sp_buffer__append_str(writer->out, " ");
			write_name(writer, profile->locations.v[(*call)->location].callee);
			write_number(writer, ":", (*call)->count);
		}
	}
	sp_node__for_each_record(record, node) {
		if (!sp_record__is_inlinee(record, profile))
			continue;
		start_line(writer, depth);
		write_location(writer, record->location);
		sp_buffer__append_str(writer->out, ": ");
		write_name(writer, sp_profile__get_name(profile, record->child));
		write_number(writer, ":", profile->nodes.v[record->child].total_samples);
		write_body(writer, record->child, depth + 1);
	}
	if (profile->by_probes) {
		start_line(writer, depth);
		write_number(writer, "!CFGChecksum: ", sp_profile__get_node_checksum(profile, id));
	}
	if (node->flags & SP_NODE_ATTRIBUTES) {
		start_line(writer, depth);
		write_number(writer, "!Attributes: ", node->flags & SP_NODE_ATTRIBUTES);
	}
}

static void write_context(struct writer *writer, u32 node)
{
	const struct sp_profile *profile = writer->profile;
	struct sp_write_order *order = &writer->order;

	sp_write_order__get_frames(order, profile, node);
	sp_buffer__append_str(writer->out, "[");
	for (size_t i = order->frames.nr - 1; i; i--) {
		u32 caller = sp_profile__get_name(profile, order->frames.v[i]);
		const struct sp_line_location *call =
			&profile->locations.v[profile->nodes.v[order->frames.v[i - 1]].location];

		sp_buffer__append_frame(writer->out, sp_string_pool__get(profile->names, caller),
					call->line, call->discriminator);
		sp_buffer__append_str(writer->out, SP_FRAME_SEPARATOR);
	}
	write_name(writer, sp_profile__get_name(profile, node));
	sp_buffer__append_str(writer->out, "]");
}

static bool has_control_character(const char *name)
{
	while ((u8)*name >= ' ')
		name++;
	return *name;
}

/* The format has no quoting, so a reader would misparse some names. */
static int check_names(const struct sp_profile *profile)
{
	sp_vec__for_each(location, &profile->locations) {
		const char *name = sp_string_pool__get(profile->names, location->callee);

		if (has_control_character(name) || *name == ' ' || *name == '#' || *name == '[')
			return sp_error(
				-EINVAL,
				"the text format cannot represent the function name '%s'. Use --format=extbinary",
				name);
	}
	return 0;
}

int sp_write_text(struct sp_output *output, const struct sp_profile *profile)
{
	struct writer writer = { .profile = profile, .output = output, .out = &output->buffer };
	int err = check_names(profile);

	if (err)
		return err;
	sp_write_order__init(&writer.order, profile);
	sp_vec__for_each(entry, &writer.order.by_total) {
		const struct sp_node *node = sp_profile__get_node(profile, entry->node);

		if (profile->has_contexts)
			write_context(&writer, entry->node);
		else
			write_name(&writer, sp_profile__get_name(profile, entry->node));
		write_number(&writer, ":", node->total_samples);
		write_number(&writer, ":", node->head_samples);
		write_body(&writer, entry->node, 1);
		sp_buffer__append_str(writer.out, "\n");
	}
	sp_write_order__exit(&writer.order);
	return 0;
}
