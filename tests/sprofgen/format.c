// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/format. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "suite.h"
#include "util/sprofgen/format/aggregate-file.h"
#include "util/sprofgen/format/stored-merge.h"
#include "util/sprofgen/profile/passes.h"

#define NR_ITERATIONS 40
#define NR_PARTS 6
#define NR_CORRUPTIONS 200

static u32 get_random_pc(void)
{
	return SP_PC_FIRST + get_random_below(12) * get_random_below(40);
}

static void add_sample(struct sp_counts *counts)
{
	static const u64 periods[] = { 6, 1009, 1009, UINT64_MAX / 3 };
	u64 period = periods[get_random_below(get_random_below(20) ? 3 : 4)];
	u32 id = sp_counts__findnew_range(
		counts, get_random_below(3) ? get_random_pc() : get_random_below(2),
		get_random_pc(), get_random_below(9) ? get_random_pc() : SP_PC_OUTSIDE);
	u32 context = 0;

	while (get_random_below(3))
		context = sp_counts__findnew_context(counts, context,
						     SP_PC_FIRST + get_random_below(3));
	counts->ranges.v[id].flags |= get_random_below(32);
	sp_sat_add_to(&counts->ranges.v[id].weight, period);
	sp_sat_add_to(&counts->ranges.v[id].mispredicted, get_random_below(4) ? 0 : period);
	if (context)
		sp_sat_add_to(sp_map__findnew(&counts->context_counts, sp_context_key(context, id)),
			      period);
	sp_sat_add_to(sp_map__findnew(&counts->ip_counts, sp_context_key(context, get_random_pc())),
		      period);
	sp_sat_add_to(sp_map__findnew(&counts->branch_miss_counts, get_random_pc()), period);
	sp_counts__add_samples(counts, 1, period, period);
	counts->nr_miss_samples++;
	counts->has_contexts = true;
}

/* Returns the encoded body of @sum, and frees @sum. */
static struct sp_buffer encode_and_free(struct sp_aggregate *sum)
{
	struct sp_buffer body = {};

	sp_aggregate__finalize(sum);
	sp_aggregate__encode(sum, &body);
	sp_aggregate__exit(sum);
	return body;
}

static struct sp_buffer encode_random_aggregate(void)
{
	struct sp_aggregate part = {}, sum = {};
	u32 disposition = 0;

	for (u32 i = 0, nr = 1 + get_random_below(3); i < nr; i++) {
		struct sp_aggregate_binary *binary = sp_vec__get_or_grow(&part.binaries, i);
		struct sp_counts counts;

		binary->name = sp_asprintf("/bin/%u", get_random_below(3));
		sp_build_id__init(get_random_below(2) ? &binary->build_id : &binary->code_hash,
				  (u8[]){ 1 + get_random_below(2), 0 }, 2);
		binary->nr_ip_samples = get_random_below(100);
		sp_counts__init(&counts);
		for (u32 remaining = 1 + get_random_below(80); remaining; remaining--)
			add_sample(&counts);
		sp_sorted_counts__init(&binary->counts, &counts);
		sp_counts__exit(&counts);
		disposition = sp_sample_stats__findnew_disposition(
			&part.stats, disposition, i, get_random_below(2) * SP_DROP_PROLOG_EPILOG);
		part.stats.dispositions.v[disposition].samples = 1 + get_random_below(9);
	}
	sp_string_pool__intern(&part.events, get_random_below(2) ? "cycles" : "branches");
	sp_aggregate__add(&sum, &part, 1, "");
	sp_aggregate__exit(&part);
	return encode_and_free(&sum);
}

static bool add_body(struct sp_aggregate *sum, const struct sp_buffer *body, u64 weight)
{
	struct sp_aggregate part;
	int err = sp_aggregate__decode(&part, (struct sp_bytes){ body->v, body->nr }, "test");

	if (!err)
		sp_aggregate__add(sum, &part, weight, "test");
	sp_aggregate__exit(&part);
	return !err;
}

/* Returns whether @a and @b are equal, and frees both. */
static bool compare_and_free(struct sp_buffer a, struct sp_buffer b)
{
	bool equal = a.nr == b.nr && !memcmp(a.v, b.v, a.nr);

	sp_vec__free(&a);
	sp_vec__free(&b);
	return equal;
}

/* Adds each part with weight 2, and also twice in reverse order through intermediate sums. */
static bool is_merge_order_independent(const struct sp_buffer *parts)
{
	struct sp_aggregate weighted = {}, grouped = {};
	bool is_decoded = true;

	for (int i = 0; i < NR_PARTS; i++)
		is_decoded &= add_body(&weighted, &parts[i], 2);
	for (int i = 2 * NR_PARTS; i--;) {
		is_decoded &= add_body(&grouped, &parts[i % NR_PARTS], 1);
		if (!get_random_below(3)) {
			struct sp_buffer group = encode_and_free(&grouped);

			memset(&grouped, 0, sizeof(grouped));
			is_decoded &= add_body(&grouped, &group, 1);
			sp_vec__free(&group);
		}
	}
	return compare_and_free(encode_and_free(&weighted), encode_and_free(&grouped)) &&
	       is_decoded;
}

/* A corrupt body that the decoder accepts must merge into a body that it accepts too. */
static bool survives_corruption(const struct sp_buffer *body, u32 *nr_accepted)
{
	struct sp_aggregate sum = {}, decoded = {};
	struct sp_buffer copy = {}, merged;
	bool is_valid;

	sp_buffer__append(&copy, body->v, body->nr);
	for (u32 remaining = 1 + get_random_below(3); remaining; remaining--)
		copy.v[get_random_below(copy.nr)] ^= 1 << get_random_below(8);
	*nr_accepted += add_body(&sum, &copy, 1);
	add_body(&sum, body, 1);
	merged = encode_and_free(&sum);
	is_valid = add_body(&decoded, &merged, 1);
	sp_vec__free(&copy);
	return compare_and_free(merged, encode_and_free(&decoded)) && is_valid;
}

DEFINE_CASE(aggregate)
{
	int saved_stderr = dup(STDERR_FILENO), null_fd = open("/dev/null", O_WRONLY);
	u32 nr_order_dependent = 0, nr_unreadable = 0, nr_accepted = 0;

	for (int iteration = 0; iteration < NR_ITERATIONS; iteration++) {
		struct sp_buffer parts[NR_PARTS];

		for (int i = 0; i < NR_PARTS; i++)
			parts[i] = encode_random_aggregate();
		nr_order_dependent += !is_merge_order_independent(parts);
		/* Discard the message of each rejected body. */
		dup2(null_fd, STDERR_FILENO);
		for (int i = 0; i < NR_CORRUPTIONS; i++)
			nr_unreadable += !survives_corruption(&parts[i % NR_PARTS], &nr_accepted);
		dup2(saved_stderr, STDERR_FILENO);
		for (int i = 0; i < NR_PARTS; i++)
			sp_vec__free(&parts[i]);
	}
	close(saved_stderr);
	close(null_fd);
	TEST_ASSERT_EQUAL("sums that depend on the order", nr_order_dependent, 0);
	TEST_ASSERT_EQUAL("sums that corruption made unreadable", nr_unreadable, 0);
	TEST_ASSERT_VAL("some corrupt bodies must be accepted, and some rejected",
			nr_accepted && nr_accepted < NR_ITERATIONS * NR_CORRUPTIONS);
	return TEST_OK;
}

static u32 get_random_location(struct sp_profile *profile, u32 callee)
{
	u32 limit = get_random_below(8) ? 4 : 1 << 16;
	u32 line = get_random_below(limit);

	return sp_profile__findnew_location(profile, line, get_random_below(limit), callee);
}

/* Returns the total samples of @node. An .afdo file has no totals, so they are sums of counts. */
static u64 fill_node(struct sp_stored_profile *stored, u32 node, u32 depth)
{
	struct sp_profile *profile = &stored->profile;
	bool is_llvm = stored->format != SP_FORMAT_GCC;
	u64 total_samples = 0;

	if (profile->nodes.v[node].flags)
		return 0;
	profile->nodes.v[node].flags = SP_NODE_SAMPLED |
				       (is_llvm ? SP_NODE_PREINLINED | get_random_below(8) : 0);
	if (profile->by_probes)
		*sp_vec__get_or_grow(&profile->node_checksums, node) = get_random_count();
	if (profile->has_contexts || !profile->nodes.v[node].parent)
		profile->nodes.v[node].head_samples = get_random_count() >> 4;
	for (u32 nr = get_random_below(get_random_below(10) ? 5 : 80); nr; nr--) {
		u32 location = get_random_location(profile, 0);
		u64 count = get_random_count() >> (is_llvm ? 0 : 20);

		sp_profile__add_count(profile, node, location, count);
		sp_sat_add_to(&total_samples, count);
		while (!get_random_below(3))
			sp_profile__add_count(
				profile, node,
				sp_profile__findnew_callsite(profile, location,
							     1 + get_random_below(NR_FUNCTIONS)),
				count);
	}
	for (u32 nr = depth ? get_random_below(4) : 0; nr; nr--) {
		u32 call = get_random_location(profile, 1 + get_random_below(NR_FUNCTIONS));

		sp_sat_add_to(&total_samples,
			      fill_node(stored, sp_profile__findnew_child(profile, node, call),
					depth - 1));
	}
	profile->nodes.v[node].total_samples = total_samples;
	return total_samples;
}

static void init_random_profile(struct sp_stored_profile *stored, enum sp_profile_format format)
{
	struct sp_profile *profile = &stored->profile;

	sp_stored_profile__init(stored, "original");
	add_function_names(&stored->names);
	stored->format = format;
	if (format == SP_FORMAT_GCC) {
		stored->gcov.version = 1 + get_random_below(3);
	} else {
		profile->by_probes = get_random_below(2);
		profile->has_contexts = get_random_below(2);
		profile->preinlined = true;
	}
	if (format == SP_FORMAT_EXTBINARY) {
		stored->compressed = get_random_below(2);
		stored->uses_md5 = get_random_below(2);
		stored->partial = get_random_below(2);
		profile->flow_sensitive = get_random_below(2);
	}
	for (u32 nr = 1 + get_random_below(5); nr; nr--)
		fill_node(stored,
			  sp_profile__findnew_root(profile, 1 + get_random_below(NR_FUNCTIONS)), 3);
}

/* Reads what @stored writes into @copy. Returns 0 or a negative errno. */
static int write_and_read(struct sp_stored_profile *stored, struct sp_stored_profile *copy)
{
	struct sp_output output = { .fd = memfd_create("profile", 0) };
	char *path = sp_asprintf("/proc/self/fd/%d", output.fd);
	int err;

	sp_stored_profile__write(stored, &output, 1);
	sp_output__write_buffer(&output);
	err = sp_stored_profile__read(copy, path);
	copy->path = "copy";
	sp_vec__free(&output.buffer);
	close(output.fd);
	free(path);
	return err;
}

static int check_trees_equal(const struct sp_profile *a, u32 x, const struct sp_profile *b, u32 y)
{
	const struct sp_node *left = sp_profile__get_node(a, x),
			     *right = sp_profile__get_node(b, y);

	CHECK(left->nr == right->nr && left->flags == right->flags);
	CHECK(left->total_samples == right->total_samples &&
	      left->head_samples == right->head_samples);
	CHECK(sp_profile__get_node_checksum(a, x) == sp_profile__get_node_checksum(b, y));
	for (u32 i = 0; i < left->nr; i++) {
		const struct sp_record *p = &left->records[i], *q = &right->records[i];

		CHECK(!memcmp(&a->locations.v[p->location], &b->locations.v[q->location],
			      sizeof(struct sp_line_location)));
		CHECK(p->has_count == q->has_count && p->count == q->count &&
		      !p->child == !q->child);
		CHECK(!p->child || !check_trees_equal(a, p->child, b, q->child));
	}
	return TEST_OK;
}

/* Compares @original with @copy, after giving @copy the name ids of @original. */
static int check_profiles_equal(struct sp_stored_profile *original, struct sp_stored_profile *copy)
{
	u32 *name_map = sp_stored_profile__map_names(original, copy);
	struct sp_profile *expected = &original->profile, actual;
	struct sp_merge_conflicts conflicts = {};
	int ret = TEST_OK;

	CHECK(copy->format == original->format && copy->gcov.version == original->gcov.version);
	CHECK(copy->compressed == original->compressed && copy->uses_md5 == original->uses_md5);
	CHECK(copy->partial == original->partial &&
	      copy->profile.flow_sensitive == expected->flow_sensitive);
	CHECK(copy->profile.by_probes == expected->by_probes &&
	      copy->profile.has_contexts == expected->has_contexts);
	sp_profile__init(&actual, &original->names);
	sp_profile__merge_renamed(&actual, &copy->profile, 1, name_map, &conflicts);
	sp_profile__finalize(&actual);
	for (u32 name = 1; name <= NR_FUNCTIONS && !ret; name++)
		ret = check_trees_equal(expected, *sp_vec__get_or_grow(&expected->roots, name),
					&actual, *sp_vec__get_or_grow(&actual.roots, name));
	sp_profile__exit(&actual);
	free(name_map);
	return ret;
}

DEFINE_CASE(stored_profiles)
{
	static const enum sp_profile_format formats[] = { SP_FORMAT_EXTBINARY, SP_FORMAT_TEXT,
							  SP_FORMAT_GCC };
	int ret = TEST_OK;

	for (int iteration = 0; iteration < 300 && !ret; iteration++) {
		struct sp_stored_profile original, copy;

		init_random_profile(&original, formats[iteration % ARRAY_SIZE(formats)]);
		ret = write_and_read(&original, &copy) ? TEST_FAIL :
							 check_profiles_equal(&original, &copy);
		sp_stored_profile__exit(&original);
		sp_stored_profile__exit(&copy);
	}
	return ret;
}
