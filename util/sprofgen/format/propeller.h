/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the two files of a Propeller profile, from a layout whose functions are named. */
#ifndef __SPROFGEN_FORMAT_PROPELLER_H
#define __SPROFGEN_FORMAT_PROPELLER_H

#include "util/sprofgen/base/output-file.h"
#include "util/sprofgen/layout/layout.h"

/* Writes the file for clang's -fbasic-block-sections=list=. @counts gives the scale of weights. */
void sp_write_propeller_clusters(struct sp_output *output, const struct sp_layout *layout,
				 const struct sp_counts *counts);
/* Writes the file for lld's --symbol-ordering-file. */
void sp_write_propeller_symbol_order(struct sp_output *output, const struct sp_layout *layout);

#endif /* __SPROFGEN_FORMAT_PROPELLER_H */
