/* SPDX-License-Identifier: GPL-2.0 */
/* The misprediction options, which the default subcommand and `branches` share. */
#ifndef __SPROFGEN_CMD_MISPREDICT_OPTIONS_H
#define __SPROFGEN_CMD_MISPREDICT_OPTIONS_H

#include "util/sprofgen/cmd/run.h"
#include "util/sprofgen/convert/config.h"

/* Sets @config to its defaults, and appends the options that change it to @list. */
void sp_mispredict_options__add(struct sp_option_list *list, struct sp_mispredict_config *config);
/* Exits with status 129 if the outputs of @config conflict with each other or with @run. */
void sp_mispredict_options__check(const struct sp_convert_config *config, const struct sp_run *run,
				  const char *const *usage);

#endif /* __SPROFGEN_CMD_MISPREDICT_OPTIONS_H */
