// SPDX-License-Identifier: GPL-2.0
/*
 * The cluster file is in version 1 of the format of LLVM's BasicBlockSectionsProfileReader:
 *
 *	v1
 *	m parse.c			the source file, for a function whose name is not unique
 *	f parse parse_alias		the function's symbols
 *	c 0 2 1				the IDs of the hot blocks, in order
 *	g 0:9,2:9 1:4 2:9,1:4 3:0	for each block, its count and those of its edges
 *	h 0:a41f 1:77c0 2:1b03 3:90e2	the hash of each block
 */
#include "util/sprofgen/format/propeller.h"

/* The map version of clang 22, the first that accepts g and h lines; to others they are errors. */
#define MIN_CFG_MAP_VERSION 5

static void write_names(struct sp_buffer *buffer, const struct sp_layout *layout,
			const struct sp_function_layout *function)
{
	if (function->unit_name) {
		sp_buffer__append_str(buffer, "m ");
		sp_buffer__append_str(buffer,
				      sp_string_pool__get(&layout->strings, function->unit_name));
		sp_vec__push(buffer, '\n');
	}
	sp_vec__push(buffer, 'f');
	sp_layout__for_each_name(name, layout, function) {
		sp_vec__push(buffer, ' ');
		sp_buffer__append_str(buffer, sp_string_pool__get(&layout->strings, *name));
	}
	sp_vec__push(buffer, '\n');
}

static void write_block_id(struct sp_buffer *buffer, char separator, const struct sp_layout *layout,
			   u32 block)
{
	sp_vec__push(buffer, separator);
	sp_buffer__append_decimal(buffer, layout->map.blocks.v[block].id);
}

static void write_count(struct sp_buffer *buffer, const struct sp_counts *counts, u64 weight)
{
	sp_vec__push(buffer, ':');
	sp_buffer__append_decimal(buffer, sp_counts__weight_to_samples(counts, weight));
}

/* Lists cold blocks too: clang ignores a stale profile that matches under 60% of the blocks. */
static void write_cfg(struct sp_buffer *buffer, const struct sp_layout *layout,
		      const struct sp_bb_function *function, const struct sp_counts *counts)
{
	const struct sp_entries *edges = &layout->counts.edges;
	u32 first = function->first_block;
	size_t next = sp_vec__lower_bound(edges, key, sp_pack_u32_pair(first, 0));

	sp_vec__push(buffer, 'g');
	for (u32 block = first; block < first + function->nr_blocks; block++) {
		if (layout->counts.first_clones[block] != block)
			continue;
		write_block_id(buffer, ' ', layout, block);
		write_count(buffer, counts, layout->counts.blocks[block]);
		for (; next < edges->nr && sp_u32_pair__first(edges->v[next].key) == block;
		     next++) {
			write_block_id(buffer, ',', layout,
				       sp_u32_pair__second(edges->v[next].key));
			write_count(buffer, counts, edges->v[next].value);
		}
	}
	sp_vec__push(buffer, '\n');
}

static void write_hashes(struct sp_buffer *buffer, const struct sp_layout *layout,
			 const struct sp_bb_function *function)
{
	u32 first = function->first_block;

	sp_vec__push(buffer, 'h');
	for (u32 block = first; block < first + function->nr_blocks; block++) {
		if (layout->counts.first_clones[block] != block)
			continue;
		write_block_id(buffer, ' ', layout, block);
		sp_vec__push(buffer, ':');
		sp_buffer__append_hex(buffer, layout->map.blocks.v[block].hash);
	}
	sp_vec__push(buffer, '\n');
}

void sp_write_propeller_clusters(struct sp_output *output, const struct sp_layout *layout,
				 const struct sp_counts *counts)
{
	struct sp_buffer *buffer = &output->buffer;

	sp_buffer__append_str(buffer, "v1\n");
	sp_vec__for_each(index, &layout->function_order) {
		const struct sp_bb_function *mapped = &layout->map.functions.v[*index];
		const struct sp_function_layout *function = &layout->functions[*index];

		if (!function->nr_names || function->is_ambiguous)
			continue;
		write_names(buffer, layout, function);
		sp_vec__push(buffer, 'c');
		for (u32 i = 0; i < function->nr_hot_blocks; i++)
			write_block_id(buffer, ' ', layout,
				       layout->block_order[mapped->first_block + i]);
		sp_vec__push(buffer, '\n');
		if (layout->map.min_version >= MIN_CFG_MAP_VERSION) {
			write_cfg(buffer, layout, mapped, counts);
			if (mapped->has_hashes)
				write_hashes(buffer, layout, mapped);
		}
		sp_output__write_if_full(output);
	}
}

/* Writes each name once, as lld orders all symbols of a name together and warns of a repetition. */
static void write_symbols(struct sp_output *output, const struct sp_layout *layout, bool cold_parts)
{
	bool *is_written = sp_new_array(is_written, sp_string_pool__id_limit(&layout->strings));

	sp_vec__for_each(index, &layout->function_order) {
		const struct sp_function_layout *function = &layout->functions[*index];

		if (cold_parts && (!function->has_cold_part || function->is_ambiguous))
			continue;
		sp_layout__for_each_name(name, layout, function) {
			if (is_written[*name])
				continue;
			is_written[*name] = true;
			sp_buffer__append_str(&output->buffer,
					      sp_string_pool__get(&layout->strings, *name));
			sp_buffer__append_str(&output->buffer, cold_parts ? ".cold\n" : "\n");
		}
		sp_output__write_if_full(output);
	}
	free(is_written);
}

void sp_write_propeller_symbol_order(struct sp_output *output, const struct sp_layout *layout)
{
	write_symbols(output, layout, /*cold_parts=*/false);
	write_symbols(output, layout, /*cold_parts=*/true);
}
