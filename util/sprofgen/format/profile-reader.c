// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/format/profile-reader.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/sprofgen/base/message.h"

/* A small file has fewer fixed locations, since creating them would cost more than reading it. */
#define MAX_FIXED_LINES 512UL
#define BYTES_PER_FIXED_LINE 64

#define READ_FAILURE "the data is truncated, or a number is too large"

void sp_profile_reader__init(struct sp_profile_reader *reader, struct sp_stored_profile *stored,
			     struct sp_bytes bytes)
{
	*reader = (struct sp_profile_reader){
		.stored = stored,
		.profile = &stored->profile,
		.nr_fixed_lines = min(bytes.size / BYTES_PER_FIXED_LINE, MAX_FIXED_LINES),
		.in = sp_cursor__from_bytes(bytes),
		.section = "header",
	};
	for (u32 line = 0; line < reader->nr_fixed_lines; line++) {
		for (u32 discriminator = 0; discriminator < SP_NR_FIXED_DISCRIMINATORS;
		     discriminator++)
			sp_profile__findnew_location(reader->profile, line, discriminator, 0);
	}
}

int sp_profile_reader__finish(struct sp_profile_reader *reader)
{
	sp_profile_reader__check(reader);
	sp_vec__free(&reader->records);
	return reader->err;
}

u32 sp_profile_reader__fail(struct sp_profile_reader *reader, const char *fmt, ...)
{
	char cause[512] = READ_FAILURE;
	va_list args;

	if (reader->err)
		return sp_cursor__fail(&reader->in);
	va_start(args, fmt);
	if (!reader->in.failed)
		vsnprintf(cause, sizeof(cause), fmt, args);
	va_end(args);
	if (reader->line_number)
		reader->err = sp_error(-EINVAL, "%s, line %zu: %s", reader->stored->path,
				       reader->line_number, cause);
	else
		reader->err = sp_error(-EINVAL, "%s, offset %zu (in the %s%s): %s",
				       reader->stored->path, sp_cursor__offset(&reader->in),
				       reader->is_decompressed ? "decompressed " : "",
				       reader->section, cause);
	return sp_cursor__fail(&reader->in);
}

bool sp_profile_reader__check(struct sp_profile_reader *reader)
{
	if (reader->in.failed)
		sp_profile_reader__fail(reader, READ_FAILURE);
	return !reader->err;
}

bool sp_profile_reader__check_depth(struct sp_profile_reader *reader, size_t depth)
{
	if (depth > SP_MAX_PROFILE_DEPTH)
		sp_profile_reader__fail(reader, "the nesting exceeds the limit of %d levels",
					SP_MAX_PROFILE_DEPTH);
	return !reader->in.failed;
}

static void check_nr_records(struct sp_profile_reader *reader, size_t nr_records)
{
	if (nr_records > SP_MAX_NODE_RECORDS)
		sp_profile_reader__fail(reader, "a function exceeds the limit of %u records",
					SP_MAX_NODE_RECORDS);
}

u32 sp_profile_reader__intern_name(struct sp_profile_reader *reader, const char *name, size_t len)
{
	return len ? sp_string_pool__intern_bytes(&reader->stored->names, name, len) : 0;
}

u32 sp_profile_reader__push_inlinee(struct sp_profile_reader *reader, u32 parent, u32 line,
				    u32 discriminator, u32 name)
{
	struct sp_profile *profile = reader->profile;
	u32 location = sp_profile__findnew_location(profile, line, discriminator, name);
	u32 node = profile->nodes.nr;

	if (profile->has_contexts)
		sp_profile_reader__fail(reader,
					"a profile with calling contexts cannot have inlinees");
	sp_vec__push(&profile->nodes, { .parent = parent, .location = location });
	sp_vec__push(&reader->records, { .location = location, .child = node });
	return node;
}

u32 sp_profile_reader__findnew_context(struct sp_profile_reader *reader, u32 parent, u32 line,
				       u32 discriminator, u32 name)
{
	struct sp_profile *profile = reader->profile;

	if (!parent)
		return sp_profile__findnew_root(profile, name);
	check_nr_records(reader, profile->nodes.v[parent].nr + 1);
	return sp_profile__findnew_child(
		profile, parent, sp_profile__findnew_location(profile, line, discriminator, name));
}

void sp_profile_reader__end_node(struct sp_profile_reader *reader, u32 id, size_t first,
				 u64 total_samples)
{
	struct sp_node *node = sp_profile__get_node(reader->profile, id);
	size_t nr = reader->records.nr - first;

	node->flags |= SP_NODE_SAMPLED;
	sp_sat_add_to(&node->total_samples, total_samples);
	check_nr_records(reader, node->nr + nr);
	if (nr && !reader->in.failed)
		sp_profile__add_records(reader->profile, id,
					(struct sp_records){ .v = reader->records.v + first,
							     .nr = nr });
	reader->records.nr = first;
}

void sp_profile_reader__set_attributes(struct sp_profile_reader *reader, u32 node, u64 attributes)
{
	if (attributes & ~SP_NODE_ATTRIBUTES) {
		sp_profile_reader__fail(reader, "unsupported context attributes %llu",
					(unsigned long long)attributes);
		return;
	}
	reader->profile->nodes.v[node].flags |= attributes;
	if (attributes & SP_NODE_DUPLICATED)
		reader->profile->has_merged_bases = true;
}
