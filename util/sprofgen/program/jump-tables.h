/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the targets of a function's indirect jumps from their jump tables. */
#ifndef __SPROFGEN_PROGRAM_JUMP_TABLES_H
#define __SPROFGEN_PROGRAM_JUMP_TABLES_H

#include "util/sprofgen/program/cfg.h"

/* To initialize it, set @program and zero the other members. */
struct sp_jump_tables {
	const struct sp_program *program;
	struct sp_jumps jumps;  /* the result, sorted by source pc */

	DECLARE_VEC(struct sp_jump_table_use {
		u32 pc;
		struct sp_jump_table table;
	}) uses;
	DECLARE_VEC(struct sp_address_load {
		u64 key;	 /* the pair (register, pc of the load) */
		u64 address;
	}) address_loads;
};

/* Scan each fragment of one function in address order, then call sp_jump_tables__read(). */
void sp_jump_tables__scan(struct sp_jump_tables *tables, const struct sp_function *fragment);
void sp_jump_tables__read(struct sp_jump_tables *tables, u32 name);
void sp_jump_tables__exit(struct sp_jump_tables *tables);

#endif /* __SPROFGEN_PROGRAM_JUMP_TABLES_H */
