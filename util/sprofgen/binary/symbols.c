// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/symbols.h"

#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/binary/suffixes.h"

struct loader {
	struct sp_symbols *symbols;
	const struct sp_image *image;
};

static void add_symbol(void *arg, const GElf_Sym *sym, const char *name)
{
	struct loader *loader = arg;
	struct sp_symbols *symbols = loader->symbols;
	u32 start = sp_image__address_to_pc(loader->image, sym->st_value);

	if (GELF_ST_TYPE(sym->st_info) != STT_FUNC)
		symbols->flow_sensitive |= !strcmp(name, "__llvm_fs_discriminator__");
	else if (start != SP_PC_OUTSIDE && sym->st_size &&
		 sym->st_size <= loader->image->pc_limit - start)
		sp_vec__push(&symbols->all, {
			.start = start,
			.end = start + sym->st_size,
			.name = name,
			.is_weak = GELF_ST_BIND(sym->st_info) == STB_WEAK,
			.is_local = GELF_ST_BIND(sym->st_info) == STB_LOCAL,
		});
}

void sp_symbols__init(struct sp_symbols *symbols, const struct sp_image *image)
{
	struct loader loader = { .symbols = symbols, .image = image };

	memset(symbols, 0, sizeof(*symbols));
	sp_image__visit_symbols(image, add_symbol, &loader);
	sp_vec__sort_by(&symbols->all, start);
}

void sp_symbols__exit(struct sp_symbols *symbols)
{
	sp_vec__free(&symbols->all);
}

struct sp_symbol *sp_symbols__find(const struct sp_symbols *symbols, u32 pc)
{
	struct sp_symbol *symbol = sp_vec__find_le(&symbols->all, start, pc);

	if (!symbol)
		return NULL;
	symbol = &symbols->all.v[sp_vec__lower_bound(&symbols->all, start, symbol->start)];
	return pc < symbol->end ? symbol : NULL;
}

static u32 intern_source_name(struct sp_string_pool *names, const struct sp_symbol *symbol)
{
	return sp_string_pool__intern_bytes(names, symbol->name, sp_name__source_len(symbol->name));
}

void sp_symbols__select(struct sp_symbols *symbols, struct sp_pc_set *pcs)
{
	struct sp_string_pool names = {};
	size_t nr_pcs = pcs->nr;
	u32 sampled_id_limit;

	sp_vec__for_each(symbol, &symbols->all) {
		if (sp_pc_set__intersects(pcs, symbol->start, symbol->end))
			intern_source_name(&names, symbol);
	}
	sampled_id_limit = sp_string_pool__id_limit(&names);
	sp_vec__for_each(symbol, &symbols->all) {
		symbol->selected = intern_source_name(&names, symbol) < sampled_id_limit;
		if (symbol->selected)
			sp_vec__push(pcs, symbol->start);
	}
	if (pcs->nr > nr_pcs)
		sp_pc_set__sort(pcs);
	sp_string_pool__exit(&names);
}
