// SPDX-License-Identifier: GPL-2.0
/*
 * .pseudo_probe_desc is a sequence of (GUID, checksum, name length, name).
 *
 * .pseudo_probe is a sequence of trees. A node is a GUID, the number of probes, the number of
 * children, the probes, and then each child after the index of its call site. Addresses are deltas
 * from the start of the anchor symbol: the one that the root's GUID names or, if the symbol has
 * another name, the one that a leading sentinel probe names. Older compilers, such as clang 14,
 * emit one absolute address, and continue the deltas from it through the following trees.
 */
#include "util/sprofgen/program/pseudo-probes.h"

#include <errno.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/binary/suffixes.h"

#define KIND_TYPE 0x0f
#define KIND_SENTINEL 0x20
#define KIND_DISCRIMINATOR 0x40
#define KIND_DELTA 0x80

struct reader {
	struct sp_probes *probes;
	const struct sp_probe_sections *sections;
	const struct sp_symbols *symbols;
	struct sp_string_pool *names;
	struct sp_cursor cursor;
	struct sp_map anchors;  /* GUID to 1 + the first selected symbol of that name */
	struct sp_map functions; /* GUIDs of the source names of selected symbols */
	u32 *next_same_name;   /* by symbol, 1 + the next symbol with its name */
	u64 last_anchor, last_root; /* GUIDs of the previous tree */
	const struct sp_symbol *symbol; /* of that tree, if it is selected */
	u64 address;
	bool chained;   /* an absolute address was read */
	bool too_deep;
};

bool sp_probe_sections__find(struct sp_probe_sections *sections, const struct sp_image *image)
{
	sections->trees = sp_image__get_section(image, ".pseudo_probe");
	sections->descriptors = sp_image__get_section(image, ".pseudo_probe_desc");
	sections->image = image;
	return sections->trees.data && sections->descriptors.data;
}

bool sp_probes__find_checksum(const struct sp_probes *probes, u64 guid, u64 *checksum)
{
	struct sp_cursor cursor = sp_cursor__from_bytes(probes->descriptor_section);
	u64 offset = sp_map__get(&probes->descriptors, guid);

	sp_cursor__read_bytes(&cursor, offset);
	*checksum = sp_cursor__read_le(&cursor, 8);
	return offset;
}

static void index_descriptors(struct reader *reader)
{
	struct sp_cursor *cursor = &reader->cursor;
	struct sp_probes *probes = reader->probes;

	probes->descriptor_section = reader->sections->descriptors;
	*cursor = sp_cursor__from_bytes(probes->descriptor_section);
	while (sp_cursor__remaining(cursor)) {
		u64 guid = sp_cursor__read_le(cursor, 8), offset = sp_cursor__offset(cursor);
		u64 checksum = sp_cursor__read_le(cursor, 8), first_checksum;
		u64 len = sp_cursor__read_uleb128(cursor);
		const u8 *name = sp_cursor__read_bytes(cursor, len);

		if (!name || !len || !guid || memchr(name, 0, len))
			continue;
		if (!sp_probes__find_checksum(probes, guid, &first_checksum))
			*sp_map__findnew(&probes->descriptors, guid) = offset;
		else if (checksum != first_checksum)
			sp_vec__push(&probes->conflicting_descriptors,
				     { .guid = guid, .checksum = checksum });
	}
}

static void index_anchors(struct reader *reader)
{
	const struct sp_symbols *symbols = reader->symbols;

	reader->next_same_name = sp_new_array(reader->next_same_name, symbols->all.nr);
	for (size_t i = symbols->all.nr; i--;) {
		const char *name = symbols->all.v[i].name;
		u64 guid, *first;
		size_t len;

		if (!symbols->all.v[i].selected)
			continue;
		guid = sp_compute_guid(name, strlen(name));
		len = sp_name__source_len(name);
		*sp_map__findnew(&reader->functions,
				 (name[len] ? sp_compute_guid(name, len) : guid) ?: 1) = true;
		first = sp_map__findnew(&reader->anchors, guid ?: 1);
		reader->next_same_name[i] = *first;
		*first = i + 1;
	}
}

/*
 * Static functions with the same name share a GUID. The linker keeps their trees in the order of
 * their code, so each run of trees takes the next symbol.
 */
static const struct sp_symbol *take_anchor(struct reader *reader, u64 guid)
{
	u64 symbol = sp_map__get(&reader->anchors, guid);

	if (!symbol)
		return NULL;
	if (reader->next_same_name[symbol - 1])
		*sp_map__findnew(&reader->anchors, guid) = reader->next_same_name[symbol - 1];
	return &reader->symbols->all.v[symbol - 1];
}

/* Returns whether @name is the name of @guid followed by suffixes. */
static bool has_base_name(const char *name, u64 guid)
{
	for (const char *dot = name; (dot = strchr(dot + 1, '.'));) {
		if (sp_compute_guid(name, dot - name) == guid)
			return true;
	}
	return false;
}

/* Older compilers emit no sentinel for a symbol with suffixes, but @address identifies it. */
static const struct sp_symbol *find_renamed_symbol(struct reader *reader, u64 guid, u64 address)
{
	u32 pc = sp_image__address_to_pc(reader->sections->image, address);
	const struct sp_symbol *symbol = sp_symbols__find(reader->symbols, pc);

	return symbol && symbol->selected && has_base_name(symbol->name, guid) ? symbol : NULL;
}

/* Peeks at the next tree. The start of the returned root is 0 if the tree is not selected. */
static struct sp_probe_node locate_root(struct reader *reader)
{
	struct sp_cursor cursor = reader->cursor;
	u64 root = sp_cursor__read_le(&cursor, 8), nr_probes = sp_cursor__read_uleb128(&cursor),
	    anchor = root;
	struct sp_probe_node node = {};
	u8 kind;

	sp_cursor__read_uleb128(&cursor);
	sp_cursor__read_uleb128(&cursor);
	kind = sp_cursor__read_le(&cursor, 1) & (KIND_SENTINEL | KIND_DELTA);
	if (nr_probes && kind == KIND_SENTINEL)
		anchor = sp_cursor__read_le(&cursor, 8);
	if (anchor != reader->last_anchor || root == reader->last_root)
		reader->symbol = take_anchor(reader, anchor);
	if (!reader->symbol && nr_probes && !kind)
		reader->symbol = find_renamed_symbol(reader, root, sp_cursor__read_le(&cursor, 8));
	else if (!reader->symbol && nr_probes && kind == KIND_DELTA && reader->chained)
		reader->symbol = find_renamed_symbol(
			reader, root, reader->address + sp_cursor__read_sleb128(&cursor));
	reader->last_anchor = anchor;
	reader->last_root = root;

	node.is_own_function = reader->symbol &&
			       (root == anchor || has_base_name(reader->symbol->name, root));
	if (node.is_own_function || (reader->symbol && sp_map__get(&reader->functions, root)))
		node.start = reader->symbol->start;
	return node;
}

/* Returns 0 for a function without a descriptor: the compiler could not look it up. */
static u32 add_node(struct reader *reader, u64 guid, struct sp_probe_node node)
{
	struct sp_cursor cursor = sp_cursor__from_bytes(reader->sections->descriptors);
	struct sp_probes *probes = reader->probes;
	u64 offset = sp_map__get(&probes->descriptors, guid), len;

	if (!offset) {
		probes->nr_missing_descriptors++;
		return 0;
	}
	sp_cursor__read_bytes(&cursor, offset);
	node.checksum = sp_cursor__read_le(&cursor, 8);
	len = sp_cursor__read_uleb128(&cursor);
	node.name = sp_string_pool__intern_bytes(
		reader->names, (const char *)sp_cursor__read_bytes(&cursor, len), len);
	sp_vec__push(&probes->nodes, node);
	return probes->nodes.nr - 1;
}

static void read_probe(struct reader *reader, u32 node)
{
	struct sp_cursor *cursor = &reader->cursor;
	u32 index = sp_cursor__read_uleb128_u32(cursor), discriminator = 0;
	u8 kind = sp_cursor__read_le(cursor, 1);
	u64 address = kind & KIND_DELTA ? reader->address + sp_cursor__read_sleb128(cursor) :
					  sp_cursor__read_le(cursor, 8);

	if (kind & KIND_DISCRIMINATOR)
		discriminator = sp_cursor__read_uleb128_u32(cursor);
	if (kind & KIND_SENTINEL)
		return;
	reader->address = address;
	reader->chained |= !(kind & KIND_DELTA);
	if (!node)
		return;
	sp_vec__push(&reader->probes->by_pc, {
		.pc = sp_image__address_to_pc(reader->sections->image, address),
		.index = index,
		.discriminator = discriminator,
		.node = node,
		.is_call = !!(kind & KIND_TYPE),
	});
	reader->probes->nodes.v[node].nr_probes++;
}

/* Skips the subtree if @location has neither a parent nor a start. */
static void read_node(struct reader *reader, struct sp_probe_node location, int depth)
{
	struct sp_cursor *cursor = &reader->cursor;
	u64 guid = sp_cursor__read_le(cursor, 8);
	u32 nr_probes = sp_cursor__read_uleb128_u32(cursor),
	    nr_children = sp_cursor__read_uleb128_u32(cursor);
	u32 node = location.parent || location.start ? add_node(reader, guid, location) : 0;

	if (depth > SP_MAX_INLINE_DEPTH) {
		reader->too_deep = true;
		sp_cursor__fail(cursor);
	}
	while (nr_probes-- && !cursor->failed)
		read_probe(reader, node);
	while (nr_children-- && !cursor->failed) {
		struct sp_probe_node child = {
			.parent = node, .callsite_index = sp_cursor__read_uleb128_u32(cursor)
		};

		read_node(reader, child, depth + 1);
	}
}

static void read_trees(struct reader *reader)
{
	reader->cursor = sp_cursor__from_bytes(reader->sections->trees);
	while (sp_cursor__remaining(&reader->cursor)) {
		struct sp_probe_node root = locate_root(reader);

		if (!reader->chained)
			reader->address = reader->sections->image->base + root.start;
		read_node(reader, root, 0);
	}
}

int sp_probes__read(struct sp_probes *probes, const struct sp_probe_sections *sections,
		    const struct sp_symbols *symbols, struct sp_string_pool *names)
{
	struct reader reader = {
		.probes = probes,
		.sections = sections,
		.symbols = symbols,
		.names = names,
	};
	const char *section = ".pseudo_probe_desc";

	memset(probes, 0, sizeof(*probes));
	sp_vec__get_or_grow(&probes->nodes, 0);
	index_anchors(&reader);
	index_descriptors(&reader);
	if (!reader.cursor.failed) {
		section = ".pseudo_probe";
		read_trees(&reader);
	}
	sp_map__exit(&reader.anchors);
	sp_map__exit(&reader.functions);
	free(reader.next_same_name);

	if (reader.too_deep)
		return sp_error(
			-EINVAL,
			"%s: %s nests deeper than the limit of %d at offset %#zx; the file is probably corrupt",
			sections->image->path, section, SP_MAX_INLINE_DEPTH,
			sp_cursor__offset(&reader.cursor));
	if (reader.cursor.failed)
		return sp_error(
			-EINVAL,
			"%s: %s is corrupt at offset %#zx; rebuild the file, or use --use-dwarf-correlation",
			sections->image->path, section, sp_cursor__offset(&reader.cursor));

	sp_vec__sort_by(&probes->by_pc, pc);
	return 0;
}

void sp_probes__exit(struct sp_probes *probes)
{
	sp_vec__free(&probes->nodes);
	sp_vec__free(&probes->by_pc);
	sp_map__exit(&probes->descriptors);
	sp_vec__free(&probes->conflicting_descriptors);
}

const struct sp_probe *sp_probes__find_call(const struct sp_probes *probes, u32 pc)
{
	for (size_t i = sp_vec__lower_bound(&probes->by_pc, pc, pc);
	     i < probes->by_pc.nr && probes->by_pc.v[i].pc == pc; i++) {
		if (probes->by_pc.v[i].is_call)
			return &probes->by_pc.v[i];
	}
	return NULL;
}
