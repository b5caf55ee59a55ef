/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes LLVM's pseudo probes, like MCPseudoProbeDecoder. Probes mark blocks and calls, and are
 * numbered before optimization. Each function or fragment has a tree whose nodes are the instances
 * inlined in it. A symbol can have further trees, for inlined code that lost its inline context.
 * Only the trees of selected symbols and functions are kept.
 */
#ifndef __SPROFGEN_PROGRAM_PSEUDO_PROBES_H
#define __SPROFGEN_PROGRAM_PSEUDO_PROBES_H

#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/binary/symbols.h"

/* Applies to probes and to DWARF. Real programs stay below 100. */
#define SP_MAX_INLINE_DEPTH 1000
#define SP_PROBE_ENTRY 1

struct sp_probe {
	u32 pc;
	u32 index, discriminator;
	u32 node : 31;
	u32 is_call : 1;
};

/**
 * struct sp_probe_node - a function or an inlined instance in a probe tree
 * @parent: index of the parent node, or 0 for a root
 * @callsite_index: index of the call probe in @parent
 * @name: string ID of the function's name
 * @nr_probes: number of its own probes
 * @start: for a root, the start pc of the anchor symbol
 * @is_own_function: for a root, it is the function that the anchor symbol names
 * @checksum: checksum of the function's control-flow graph
 */
struct sp_probe_node {
	u32 parent;
	u32 callsite_index;
	u32 name;
	u32 nr_probes;
	u32 start;
	bool is_own_function;
	u64 checksum;
};

struct sp_probes {
	DECLARE_VEC(struct sp_probe_node) nodes; /* from 1, parents first */
	DECLARE_VEC(struct sp_probe) by_pc;  /* sorted by pc, then in file order */
	u64 nr_missing_descriptors;   /* nodes omitted because they have no descriptor */

	struct sp_bytes descriptor_section;
	struct sp_map descriptors; /* GUID to the offset of the checksum in its first descriptor */
	/* The later descriptors whose checksum differs from the first, in file order. */
	DECLARE_VEC(struct sp_probe_descriptor { u64 guid, checksum; }) conflicting_descriptors;
};

struct sp_probe_sections {
	struct sp_bytes trees, descriptors;
	const struct sp_image *image;
};

/* Returns false if @image does not have both sections. */
bool sp_probe_sections__find(struct sp_probe_sections *sections, const struct sp_image *image);

/* Returns -EINVAL after a message if a section is corrupt. Call sp_probes__exit() in any case. */
int sp_probes__read(struct sp_probes *probes, const struct sp_probe_sections *sections,
		    const struct sp_symbols *symbols, struct sp_string_pool *names);
void sp_probes__exit(struct sp_probes *probes);

/* Sets @checksum from the first descriptor of the function @guid. Returns false if it has none. */
bool sp_probes__find_checksum(const struct sp_probes *probes, u64 guid, u64 *checksum);

/* Returns the first call probe at @pc, or NULL. */
const struct sp_probe *sp_probes__find_call(const struct sp_probes *probes, u32 pc);

#endif /* __SPROFGEN_PROGRAM_PSEUDO_PROBES_H */
