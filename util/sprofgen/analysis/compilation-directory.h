/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the directory that the relative source paths in struct sp_dwarf start from. */
#ifndef __SPROFGEN_ANALYSIS_COMPILATION_DIRECTORY_H
#define __SPROFGEN_ANALYSIS_COMPILATION_DIRECTORY_H

#include "util/sprofgen/program/program.h"

/* Returns the DW_AT_comp_dir of the unit that contains @pc, or NULL. The caller frees it. */
char *sp_find_compilation_directory(const struct sp_binary_files *files, u32 pc);

#endif /* __SPROFGEN_ANALYSIS_COMPILATION_DIRECTORY_H */
