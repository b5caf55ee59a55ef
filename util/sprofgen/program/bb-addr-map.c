// SPDX-License-Identifier: GPL-2.0
/*
 * The section is a sequence of functions. Numbers are ULEB128 unless they have a size, and items
 * in brackets are present only with the named feature:
 *
 *	function: u8 version, features (u16 from version 5, else u8), [MULTIPLE_RANGES: count],
 *		  ranges, [ENTRY_COUNT: count], the analysis data of each block
 *	range:    u64 address, count, blocks unless OMIT_BLOCKS
 *	block:    ID, gap after the previous block, [CALL_SITES: count, offset deltas],
 *		  size after the last call site, flags, [HASHES: u64]
 *
 * clang 18 to 20 write version 2, clang 21 version 3, and clang 22 and 23 version 5.
 */
#include "util/sprofgen/program/bb-addr-map.h"

#include <errno.h>

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/binary/elf-file.h"

#define SECTION_TYPE 0x6fff4c0a
#define MIN_VERSION 2
#define MAX_VERSION 5

enum feature {
	ENTRY_COUNT = 1 << 0,
	BLOCK_FREQUENCIES = 1 << 1,
	BRANCH_PROBABILITIES = 1 << 2,
	MULTIPLE_RANGES = 1 << 3,
	OMIT_BLOCKS = 1 << 4,
	CALL_SITES = 1 << 5,
	HASHES = 1 << 6,
	POST_LINK_COUNTS = 1 << 7,
	KNOWN_FEATURES = (1 << 8) - 1,
};

struct parser {
	struct sp_bb_addr_map *map;
	const struct sp_image *file;
	const struct sp_pc_set *selected_pcs;
	struct sp_cursor cursor;

	/* Of the current function. */
	u32 features;
	u64 nr_blocks; /* including omitted ones */
	bool is_selected;
	bool is_outside; /* the linker discarded it, or it is not in an executable segment */
};

/* Reads a block, given the pc at which the previous one ends. Returns the pc of its own end. */
static u64 read_block(struct parser *parser, u64 previous_end)
{
	struct sp_cursor *cursor = &parser->cursor;
	struct sp_bb block = { .id = sp_cursor__read_uleb128_u32(cursor) };
	u64 start = sp_sat_add(previous_end, sp_cursor__read_uleb128_u32(cursor)), end = start;
	u32 nr_calls = parser->features & CALL_SITES ? sp_cursor__read_uleb128_u32(cursor) : 0;

	while (nr_calls-- && !cursor->failed)
		sp_sat_add_to(&end, sp_cursor__read_uleb128_u32(cursor));
	sp_sat_add_to(&end, sp_cursor__read_uleb128_u32(cursor));
	block.flags = sp_cursor__read_uleb128_u32(cursor);
	if (parser->features & HASHES)
		block.hash = sp_cursor__read_le(cursor, 8);
	block.start = start;
	block.end = end;
	sp_vec__push(&parser->map->blocks, block);
	return end;
}

static void read_range(struct parser *parser)
{
	struct sp_bb_addr_map *map = parser->map;
	struct sp_bb_range range = { .function = map->functions.nr, .first_block = map->blocks.nr };
	u64 end;

	range.start = sp_image__address_to_pc(parser->file, sp_cursor__read_le(&parser->cursor, 8));
	range.nr_blocks = sp_cursor__read_uleb128_u32(&parser->cursor);
	parser->nr_blocks += range.nr_blocks;
	if (!range.nr_blocks || (parser->features & OMIT_BLOCKS))
		return;
	end = range.start;
	for (u32 i = 0; i < range.nr_blocks && !parser->cursor.failed; i++)
		end = read_block(parser, end);
	if (range.start == SP_PC_OUTSIDE) {
		parser->is_outside = true;
		return;
	}
	if (end > parser->file->pc_limit)
		sp_cursor__fail(&parser->cursor);
	range.end = end;
	parser->is_selected |= sp_pc_set__intersects(parser->selected_pcs, range.start, range.end);
	sp_vec__push(&map->ranges, range);
}

static void skip_numbers(struct sp_cursor *cursor, u64 nr)
{
	while (nr-- && !cursor->failed)
		sp_cursor__read_uleb128(cursor);
}

/* Skips the compiler's own estimates, which -mllvm -pgo-analysis-map adds. */
static void skip_analysis_data(struct parser *parser)
{
	struct sp_cursor *cursor = &parser->cursor;
	u64 nr_post_link = parser->features & POST_LINK_COUNTS ? 1 : 0;

	if (parser->features & ENTRY_COUNT)
		skip_numbers(cursor, 1);
	if (!(parser->features & (BLOCK_FREQUENCIES | BRANCH_PROBABILITIES)))
		return;
	for (u64 i = 0; i < parser->nr_blocks && !cursor->failed; i++) {
		if (parser->features & BLOCK_FREQUENCIES)
			skip_numbers(cursor, 1);
		skip_numbers(cursor, nr_post_link);
		/* Each successor has an ID and a probability. */
		if (parser->features & BRANCH_PROBABILITIES)
			skip_numbers(cursor,
				     sp_cursor__read_uleb128_u32(cursor) * (2 + nr_post_link));
	}
}

static int read_header(struct parser *parser)
{
	size_t offset = sp_cursor__offset(&parser->cursor);
	u8 version = sp_cursor__read_le(&parser->cursor, 1);

	if (version < MIN_VERSION || version > MAX_VERSION)
		return sp_error(
			-ENOTSUP,
			"%s: .llvm_bb_addr_map has version %u at offset %#zx; supported versions are %u to %u, from clang 18 to 23",
			parser->file->path, version, offset, MIN_VERSION, MAX_VERSION);
	parser->features = sp_cursor__read_le(&parser->cursor, version >= 5 ? 2 : 1);
	if (parser->features & ~KNOWN_FEATURES)
		return sp_error(-ENOTSUP,
				"%s: .llvm_bb_addr_map has unknown features %#x at offset %#zx",
				parser->file->path, parser->features & ~KNOWN_FEATURES, offset);
	if (!parser->map->min_version || version < parser->map->min_version)
		parser->map->min_version = version;
	return 0;
}

static void read_function(struct parser *parser)
{
	struct sp_bb_addr_map *map = parser->map;
	size_t first_block = map->blocks.nr, first_range = map->ranges.nr;
	u32 nr_ranges = 1;

	parser->nr_blocks = 0;
	parser->is_selected = false;
	parser->is_outside = false;
	if (parser->features & MULTIPLE_RANGES)
		nr_ranges = sp_cursor__read_uleb128_u32(&parser->cursor);
	while (nr_ranges-- && !parser->cursor.failed)
		read_range(parser);
	skip_analysis_data(parser);

	if (!parser->is_selected || parser->is_outside || parser->cursor.failed) {
		map->blocks.nr = first_block;
		map->ranges.nr = first_range;
		return;
	}
	sp_vec__push(&map->functions, {
		.entry = map->ranges.v[first_range].start,
		.first_block = first_block,
		.nr_blocks = map->blocks.nr - first_block,
		.has_hashes = parser->features & HASHES,
	});
}

int sp_bb_addr_map__parse(struct sp_bb_addr_map *map, const struct sp_image *file,
			  struct sp_bytes section, const struct sp_pc_set *selected_pcs)
{
	struct parser parser = {
		.map = map,
		.file = file,
		.selected_pcs = selected_pcs,
		.cursor = sp_cursor__from_bytes(section),
	};

	while (sp_cursor__remaining(&parser.cursor)) {
		int err = read_header(&parser);

		if (err)
			return err;
		read_function(&parser);
	}
	if (parser.cursor.failed)
		return sp_error(-EINVAL, "%s: .llvm_bb_addr_map is corrupt at offset %#zx",
				file->path, sp_cursor__offset(&parser.cursor));
	return 0;
}

/* Identical code folding can leave several functions at one address; the first is kept. */
void sp_bb_addr_map__sort(struct sp_bb_addr_map *map)
{
	size_t nr_kept = 0;

	sp_vec__sort_by(&map->ranges, start);
	sp_vec__for_each(range, &map->ranges) {
		if (!nr_kept || range->start >= map->ranges.v[nr_kept - 1].end)
			map->ranges.v[nr_kept++] = *range;
	}
	map->ranges.nr = nr_kept;
}

bool sp_image__has_bb_addr_map(const struct sp_image *image)
{
	GElf_Shdr shdr;

	sp_elf__for_each_section(scn, &shdr, image->elf) {
		if (shdr.sh_type == SECTION_TYPE && shdr.sh_size)
			return true;
	}
	return false;
}

int sp_bb_addr_map__read(struct sp_bb_addr_map *map, const struct sp_image *file,
			 const struct sp_pc_set *selected_pcs)
{
	GElf_Shdr shdr;

	sp_elf__for_each_section(scn, &shdr, file->elf) {
		struct sp_bytes section;
		int err;

		if (shdr.sh_type != SECTION_TYPE || !shdr.sh_size)
			continue;
		section = sp_elf__get_section_data(scn, &shdr);
		if (!section.data)
			return sp_error(-EINVAL, "%s: cannot read .llvm_bb_addr_map: %s",
					file->path, elf_errmsg(-1));
		err = sp_bb_addr_map__parse(map, file, section, selected_pcs);
		if (err)
			return err;
	}
	sp_bb_addr_map__sort(map);
	return 0;
}

void sp_bb_addr_map__exit(struct sp_bb_addr_map *map)
{
	sp_vec__free(&map->functions);
	sp_vec__free(&map->blocks);
	sp_vec__free(&map->ranges);
}

const struct sp_bb_range *sp_bb_addr_map__find_range(const struct sp_bb_addr_map *map, u32 pc)
{
	const struct sp_bb_range *range = sp_vec__find_le(&map->ranges, start, pc);

	return range && pc < range->end ? range : NULL;
}

u32 sp_bb_addr_map__find_block(const struct sp_bb_addr_map *map, const struct sp_bb_range *range,
			       u32 pc)
{
	struct {
		const struct sp_bb *v;
		size_t nr;
	} blocks = { .v = map->blocks.v + range->first_block, .nr = range->nr_blocks };

	return range->first_block + sp_vec__lower_bound(&blocks, end, pc + 1);
}
