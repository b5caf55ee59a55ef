/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Constants of LLVM's extensible binary format, with the values of llvm/ProfileData/SampleProf.h.
 *
 * A file has a ULEB128 magic number and version, a u64 number of sections, and for each section a
 * u64 type, flags, file offset and size. The contents of the sections follow.
 */
#ifndef __SPROFGEN_FORMAT_LLVM_EXTBINARY_H
#define __SPROFGEN_FORMAT_LLVM_EXTBINARY_H

#define SP_EXTBINARY_MAGIC 0x5350524f46343204ULL
/* The magic number of the older binary format, which has the same version. */
#define SP_LLVM_BINARY_MAGIC 0x5350524f463432ffULL
#define SP_EXTBINARY_VERSION 103

enum sp_section_type {
	SP_SECTION_SUMMARY = 1,
	SP_SECTION_NAMES = 2,
	SP_SECTION_SYMBOLS = 3,
	SP_SECTION_OFFSETS = 4,
	SP_SECTION_METADATA = 5,
	SP_SECTION_CONTEXTS = 6,
	SP_SECTION_PROFILES = 32,
};

/* The low 32 bits of a section's flags are common to all types. */
#define SP_SECTION_COMPRESSED (1ULL << 0)

#define SP_SUMMARY_PARTIAL (1ULL << 32)
#define SP_SUMMARY_CONTEXTS (1ULL << 33)
#define SP_SUMMARY_FLOW_SENSITIVE (1ULL << 34)
#define SP_SUMMARY_PREINLINED (1ULL << 36)
#define SP_SUMMARY_VTABLES (1ULL << 37)

#define SP_NAMES_MD5 (1ULL << 32)
#define SP_NAMES_FIXED_LENGTH_MD5 (1ULL << 33)
#define SP_NAMES_UNIQUE_SUFFIX (1ULL << 34)

#define SP_OFFSETS_ORDERED (1ULL << 32)

#define SP_METADATA_PROBES (1ULL << 32)
#define SP_METADATA_ATTRIBUTES (1ULL << 33)

#endif /* __SPROFGEN_FORMAT_LLVM_EXTBINARY_H */
