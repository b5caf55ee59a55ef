// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/program. */
#include "suite.h"
#include "util/sprofgen/program/discriminator.h"
#include "util/sprofgen/program/pseudo-probes.h"

#define START_PC (SP_PC_FIRST + 5000)

static const char *const function_names[] = { "f", "g", "h" };

/* The probe sections of a function f with the symbol f.cold, and their expected contents. */
struct encoder {
	struct sp_buffer trees, descriptors;
	DECLARE_VEC(struct sp_probe) probes;
	DECLARE_VEC(struct sp_probe_node) nodes;
	u32 pc;
};

static void write_guid(struct sp_buffer *out, const char *name)
{
	sp_buffer__append_le(out, sp_compute_guid(name, strlen(name)), 8);
}

static void write_probe(struct encoder *encoder, u32 node)
{
	struct sp_probe probe = {
		.pc = SP_PC_FIRST + get_random_below(20000),
		.index = get_random_count(),
		.discriminator = get_random_below(2) ? get_random_count() : 0,
		.node = node,
		.is_call = get_random_below(2),
	};

	sp_buffer__append_uleb128(&encoder->trees, probe.index);
	sp_vec__push(&encoder->trees, 0x80 | (probe.discriminator ? 0x40 : 0) | 2 * probe.is_call);
	append_sleb128(&encoder->trees, (s64)probe.pc - encoder->pc);
	if (probe.discriminator)
		sp_buffer__append_uleb128(&encoder->trees, probe.discriminator);
	encoder->pc = probe.pc;
	sp_vec__push(&encoder->probes, probe);
}

static void write_node(struct encoder *encoder, u32 parent, u32 callsite_index, u32 depth,
		       u32 width)
{
	u32 function = parent ? get_random_below(3) : 0, nr_probes = get_random_below(5);
	u32 nr_children = depth ? 1 + get_random_below(width) : 0, id = encoder->nodes.nr + 1;

	sp_vec__push(&encoder->nodes,
		     { .parent = parent, .callsite_index = callsite_index, .checksum = function });
	write_guid(&encoder->trees, function_names[function]);
	sp_buffer__append_uleb128(&encoder->trees, nr_probes + !parent);
	sp_buffer__append_uleb128(&encoder->trees, nr_children);
	if (!parent) {
		sp_buffer__append_le(&encoder->trees, 0x2000, 2);
		write_guid(&encoder->trees, "f.cold");
	}
	while (nr_probes--)
		write_probe(encoder, id);
	while (nr_children--) {
		callsite_index = 1 + get_random_below(1000);
		sp_buffer__append_uleb128(&encoder->trees, callsite_index);
		write_node(encoder, id, callsite_index, depth - 1, width);
	}
}

static void encode_sections(struct encoder *encoder, u32 depth, u32 width)
{
	*encoder = (struct encoder){ .pc = START_PC };
	for (size_t i = 0; i < ARRAY_SIZE(function_names); i++) {
		write_guid(&encoder->descriptors, function_names[i]);
		sp_buffer__append_le(&encoder->descriptors, i, 8);
		sp_buffer__append_uleb128(&encoder->descriptors, 1);
		sp_buffer__append_str(&encoder->descriptors, function_names[i]);
	}
	write_node(encoder, 0, 0, depth, width);
	sp_vec__sort_by(&encoder->probes, pc);
}

static int check_probes(const struct encoder *encoder, const struct sp_probes *probes,
			const struct sp_string_pool *names)
{
	CHECK(probes->by_pc.nr == encoder->probes.nr && probes->nodes.nr == encoder->nodes.nr + 1);
	for (size_t i = 0; i < encoder->probes.nr; i++)
		CHECK(!memcmp(&probes->by_pc.v[i], &encoder->probes.v[i], sizeof(struct sp_probe)));
	for (size_t i = 0; i < encoder->nodes.nr; i++) {
		const struct sp_probe_node *a = &encoder->nodes.v[i], *b = &probes->nodes.v[i + 1];

		CHECK(a->parent == b->parent && a->callsite_index == b->callsite_index &&
		      a->checksum == b->checksum);
		CHECK(!strcmp(sp_string_pool__get(names, b->name), function_names[a->checksum]));
	}
	return TEST_OK;
}

/* Encodes a random tree, removes the last @nr_removed_bytes, and checks what the reader returns. */
static int check_round_trip(u32 depth, u32 width, u32 nr_removed_bytes, bool is_valid)
{
	struct sp_image image = { .path = (char *)"test", .base = 0x400000, .pc_limit = 1 << 16 };
	struct sp_symbol symbol = {
		.start = START_PC,
		.end = START_PC + 1,
		.name = "f.cold",
		.selected = true,
	};
	struct sp_symbols symbols = { .all = { &symbol, 1, 1 } };
	struct sp_string_pool names = {};
	struct sp_probes probes;
	struct encoder encoder;
	int ret;

	encode_sections(&encoder, depth, width);
	ret = sp_probes__read(
		&probes,
		&(struct sp_probe_sections){
			.trees = { encoder.trees.v, encoder.trees.nr - nr_removed_bytes },
			.descriptors = { encoder.descriptors.v, encoder.descriptors.nr },
			.image = &image,
		},
		&symbols, &names);
	if (!is_valid)
		ret = ret ? TEST_OK : TEST_FAIL;
	else if (!ret)
		ret = check_probes(&encoder, &probes, &names);
	sp_probes__exit(&probes);
	sp_string_pool__exit(&names);
	sp_vec__free(&encoder.trees);
	sp_vec__free(&encoder.descriptors);
	sp_vec__free(&encoder.probes);
	sp_vec__free(&encoder.nodes);
	return ret;
}

DEFINE_CASE(probes)
{
	for (int i = 0; i < 500; i++)
		CHECK(!check_round_trip(i % 6, 3, 0, true));
	for (int nr_removed_bytes = 1; nr_removed_bytes < 20; nr_removed_bytes++)
		CHECK(!check_round_trip(2, 2, nr_removed_bytes, false));
	return TEST_OK;
}

DEFINE_CASE(deep_probes)
{
	CHECK(!check_round_trip(SP_MAX_INLINE_DEPTH, 1, 0, true));
	CHECK(!check_round_trip(SP_MAX_INLINE_DEPTH + 1, 1, 0, false));
	return TEST_OK;
}

/* Appends a component as the compiler does, and returns the next free bit. */
static u32 pack_component(u32 *packed, u32 shift, u32 value)
{
	*packed |= (!value     ? 1 :
		    value < 32 ? value << 1 :
				 (value % 32) << 1 | 0x40 | (value / 32) << 7)
		   << shift;
	return shift + (!value ? 1 : value < 32 ? 7 : 14);
}

DEFINE_CASE(discriminators)
{
	for (int i = 0; i < 10000; i++) {
		u32 base = get_random_count() % 4096, factor = get_random_count() % 4096,
		    packed = 0;

		pack_component(&packed, pack_component(&packed, 0, base), factor);
		CHECK(sp_discriminator__get_base(packed) == base);
		CHECK(sp_discriminator__get_factor(packed) == (factor ?: 1));
	}
	/* As clang writes them: base 1 unrolled 8 times, and direct call 2 with base 0. */
	CHECK(sp_discriminator__get_base(2050) == 1 && sp_discriminator__get_factor(2050) == 8);
	CHECK(sp_discriminator__get_probe_index(0x1b200017) == 2 &&
	      !sp_discriminator__get_base(0x1b200017));
	CHECK(sp_scope__get_line_location(&(struct sp_scope){ .first_line = 2 },
					  &(struct sp_source_location){}, true)
		      .line == 65534);
	return TEST_OK;
}
