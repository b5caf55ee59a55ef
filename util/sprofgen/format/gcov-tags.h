/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The constants of GCC's .afdo format, for its reader and its writer. Integers are little-endian.
 *
 * A file has a header (u32 magic, version and 0), in version 3 a summary, and then the sections of
 * names, functions, modules and working sets. Each starts with a u32 tag, which except in the
 * summary is followed by a u32 length. GCC reads the sections in order and ignores the lengths.
 */
#ifndef __SPROFGEN_FORMAT_GCOV_TAGS_H
#define __SPROFGEN_FORMAT_GCOV_TAGS_H

#define SP_GCOV_MAGIC 0x67636461
#define SP_GCOV_MAX_VERSION 3

#define SP_GCOV_TAG_SUMMARY 0xa8000000
#define SP_GCOV_TAG_NAMES 0xaa000000
#define SP_GCOV_TAG_FUNCTIONS 0xac000000
#define SP_GCOV_TAG_MODULES 0xae000000
#define SP_GCOV_TAG_WORKING_SETS 0xaf000000

#define SP_GCOV_NR_WORKING_SETS 128
/* The histogram type that precedes each call target. */
#define SP_GCOV_INDIRECT_CALL_HISTOGRAM 7
/* The file index of a name whose source file is unknown. */
#define SP_GCOV_NO_FILE 0xffffffff
/* A location is the line offset, shifted left by this many bits, and the discriminator. */
#define SP_GCOV_LINE_SHIFT 16
/* GCC's profile_count has 61 bits. */
#define SP_GCOV_MAX_COUNT ((1ULL << 60) - 1)

#endif /* __SPROFGEN_FORMAT_GCOV_TAGS_H */
