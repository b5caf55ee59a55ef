/* SPDX-License-Identifier: GPL-2.0 */
/* Corrects the pseudo probes that do not describe the linked code. */
#ifndef __SPROFGEN_PROGRAM_PROBE_CORRECTIONS_H
#define __SPROFGEN_PROGRAM_PROBE_CORRECTIONS_H

#include "util/sprofgen/binary/insn-cache.h"
#include "util/sprofgen/program/pseudo-probes.h"

/* Moves each call probe that is at the type check of -fsanitize=kcfi to the call itself. */
void sp_probes__skip_kcfi_checks(struct sp_probes *probes, struct sp_insn_cache *insn_cache);

/*
 * Removes the trees of weak definitions that another definition overrides, and gives each function
 * the checksum of the definition that is linked. This renumbers the nodes.
 */
void sp_probes__remove_overridden(struct sp_probes *probes, struct sp_insn_cache *insn_cache,
				  const struct sp_symbols *symbols, struct sp_string_pool *names);

#endif /* __SPROFGEN_PROGRAM_PROBE_CORRECTIONS_H */
