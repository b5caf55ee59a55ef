/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Split units that are stored in object files, as with clang's -gsplit-dwarf=single.
 *
 * libdw ignores the .dwo sections of a file that also has plain DWARF sections, and it has no
 * interface that links a split unit to its skeleton. So the .dwo sections are copied to a memory
 * file, and the file name in our private copy of the skeleton is redirected to that file.
 */
#ifndef __SPROFGEN_PROGRAM_DWARF_SPLIT_H
#define __SPROFGEN_PROGRAM_DWARF_SPLIT_H

#include "util/sprofgen/program/dwarf-file.h"

/**
 * struct sp_split_objects - the state for redirecting the skeletons of one file
 * @directory: the directory of the file
 * @strings: a copy of its .debug_str, followed by one path buffer for each worker
 * @strings_size: the size of the original .debug_str
 * @string_offsets: its .debug_str_offsets
 *
 * All zeroes is the state for a file whose skeletons name no object files.
 */
struct sp_split_objects {
	char *directory;
	char *strings;
	size_t strings_size;
	struct sp_bytes string_offsets;
};

/* Returns whether @unit is a skeleton that names a file other than a .dwo file. */
bool sp_die__names_split_object(Dwarf_Die *unit);

/* @file must have all its handles. Call sp_split_objects__exit() after closing it. */
void sp_split_objects__init(struct sp_split_objects *objects, struct sp_dwarf_file *file);
void sp_split_objects__exit(struct sp_split_objects *objects);

/*
 * Makes libdw load the split unit of @skeleton, if it is in an object file. Call it before any
 * other lookup of that unit. Workers can call it concurrently for different units.
 */
void sp_split_objects__load(const struct sp_split_objects *objects, Dwarf_Die *skeleton,
			    unsigned int worker);

#endif /* __SPROFGEN_PROGRAM_DWARF_SPLIT_H */
