/* SPDX-License-Identifier: GPL-2.0 */
/* The options that select samples and find files, and the global perf state that they set. */
#ifndef __SPROFGEN_CMD_SESSION_OPTIONS_H
#define __SPROFGEN_CMD_SESSION_OPTIONS_H

#include "util/sprofgen/cmd/options.h"
#include "util/sprofgen/session/reader.h"

void sp_session_options__add_options(struct sp_option_list *list, struct sp_reader_config *config);
/* Returns the long name of a sample filter option that was given, or NULL. */
const char *sp_session_options__get_filter(const struct sp_reader_config *config);
/* Call after parsing. Returns a negative errno, with a message. */
int sp_session_options__init(struct sp_reader_config *config);
void sp_session_options__exit(void);

#endif /* __SPROFGEN_CMD_SESSION_OPTIONS_H */
