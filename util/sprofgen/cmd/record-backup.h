/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Protects earlier recordings from a perf record that fails. Before it records anything, perf
 * record deletes OUTPUT.old and renames OUTPUT to it. These functions make that reversible.
 */
#ifndef __SPROFGEN_CMD_RECORD_BACKUP_H
#define __SPROFGEN_CMD_RECORD_BACKUP_H

#include <stdbool.h>

/*
 * Call before recording to @path. If the process exits before one of the next two functions is
 * called, the earlier recordings are restored. Prints a message if it returns a negative errno.
 */
int sp_record_backup__begin(const char *path);
/* Accepts the new recording, and deletes the former OUTPUT.old. */
void sp_record_backup__commit(void);
/* Restores OUTPUT and OUTPUT.old. A new recording that @is_complete moves to OUTPUT.failed. */
void sp_record_backup__restore(bool is_complete);

#endif /* __SPROFGEN_CMD_RECORD_BACKUP_H */
