/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes LLVM's DWARF discriminators. From bit 0 they contain the base discriminator, which
 * distinguishes the blocks of a line, and the duplication factor of an unrolled or vectorized
 * loop. With pseudo probes, the discriminator of a call contains its probe index instead.
 * Flow-sensitive discriminators have neither encoding, and are used unchanged.
 */
#ifndef __SPROFGEN_PROGRAM_DISCRIMINATOR_H
#define __SPROFGEN_PROGRAM_DISCRIMINATOR_H

#include "util/sprofgen/profile/profile.h"
#include "util/sprofgen/program/dwarf.h"

#define SP_PROBE_HAS_BASE (1U << 28)

/* A component is one set bit for the value 0, or a clear bit followed by 6 or 13 bits. */
static inline u32 sp_discriminator__decode_component(u32 bits)
{
	if (bits & 1)
		return 0;
	return (bits >> 1 & 0x1f) | (bits & 0x40 ? bits >> 2 & 0xfe0 : 0);
}

static inline u32 sp_discriminator__get_probe_index(u32 packed)
{
	return packed >> 3 & (packed & SP_PROBE_HAS_BASE ? 0x1fff : 0xffff);
}

static inline u32 sp_discriminator__get_base(u32 packed)
{
	if ((packed & 7) != 7)
		return sp_discriminator__decode_component(packed);
	return packed & SP_PROBE_HAS_BASE ? packed >> 16 & 7 :
					    sp_discriminator__get_probe_index(packed);
}

static inline u32 sp_discriminator__get_factor(u32 packed)
{
	u32 base_bits = packed & 1 ? 1 : packed & 0x40 ? 14 : 7;

	return sp_discriminator__decode_component(packed >> base_bits) ?: 1;
}

/*
 * Returns the location of @source relative to @scope, with the name of @scope as the callee. The
 * compiler keeps 16 bits of the line offset, so line 0 and lines before the function wrap around.
 * @packed selects the base discriminator.
 */
static inline struct sp_line_location
sp_scope__get_line_location(const struct sp_scope *scope, const struct sp_source_location *source,
			    bool packed)
{
	return (struct sp_line_location){
		.line = (source->line - scope->first_line) & 0xffff,
		.discriminator = packed ? sp_discriminator__get_base(source->discriminator) :
					  source->discriminator,
		.callee = scope->name,
	};
}

#endif /* __SPROFGEN_PROGRAM_DISCRIMINATOR_H */
