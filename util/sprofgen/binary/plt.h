/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes PLT entries, which the counts treat as outside the binary, to find their targets. */
#ifndef __SPROFGEN_BINARY_PLT_H
#define __SPROFGEN_BINARY_PLT_H

#include "util/sprofgen/base/hash-table.h"
#include "util/sprofgen/binary/insn-cache.h"

struct sp_plt {
	struct sp_insn_cache *insn_cache;
	struct sp_map got_slots; /* GOT slot address to the pair (is_ifunc, target pc) */
};

/**
 * struct sp_plt_entry - a decoded PLT entry
 * @jump: pc of its indirect jump, or SP_PC_NONE if the code is not a PLT entry
 * @function: its target unless the symbol is interposed, or SP_PC_OUTSIDE
 * @is_ifunc: @function is an ifunc resolver, which selects the callee
 */
struct sp_plt_entry {
	u32 jump;
	u32 function;
	bool is_ifunc;
};

void sp_plt__init(struct sp_plt *plt, struct sp_insn_cache *insn_cache);
void sp_plt__exit(struct sp_plt *plt);
struct sp_plt_entry sp_plt__find(const struct sp_plt *plt, u32 pc);
/* Returns whether the resolver of @entry takes the address @pc. Always false except on x86-64. */
bool sp_plt__may_resolve_to(const struct sp_plt *plt, const struct sp_plt_entry *entry, u32 pc);

#endif /* __SPROFGEN_BINARY_PLT_H */
