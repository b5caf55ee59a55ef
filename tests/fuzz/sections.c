// SPDX-License-Identifier: GPL-2.0
/* The input is the program's .pseudo_probe, its .pseudo_probe_desc, or its .debug_line. */
#include "fuzz.h"
#include "util/sprofgen/program/dwarf-lines.h"
#include "util/sprofgen/program/pseudo-probes.h"

static void read_probes(const struct sp_probe_sections *sections, const struct sp_symbols *symbols)
{
	struct sp_string_pool names = {};
	struct sp_probes probes;

	sp_probes__read(&probes, sections, symbols, &names);
	sp_probes__exit(&probes);
	sp_string_pool__exit(&names);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct sp_probe_sections valid;
	static struct sp_symbols symbols;
	struct sp_bytes input = { data, size };
	struct sp_lines lines = {};

	if (!valid.image) {
		sp_probe_sections__find(&valid, fuzz__open_program());
		sp_symbols__init(&symbols, valid.image);
		sp_vec__for_each(symbol, &symbols.all)
			symbol->selected = true;
	}
	read_probes(&(struct sp_probe_sections){ input, valid.descriptors, valid.image }, &symbols);
	read_probes(&(struct sp_probe_sections){ valid.trees, input, valid.image }, &symbols);
	sp_lines__read(&lines, &(struct sp_line_sections){ input, input, input }, 0,
		       &(struct sp_dwarf_request){ .image = valid.image });
	sp_lines__exit(&lines);
	return 0;
}
