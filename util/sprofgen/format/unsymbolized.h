/* SPDX-License-Identifier: GPL-2.0 */
/* The reader and the writer of llvm-profgen's unsymbolized profile. */
#ifndef __SPROFGEN_FORMAT_UNSYMBOLIZED_H
#define __SPROFGEN_FORMAT_UNSYMBOLIZED_H

#include "util/sprofgen/base/line-reader.h"
#include "util/sprofgen/base/output-file.h"
#include "util/sprofgen/counts/target.h"
#include "util/sprofgen/counts/unsymbolized.h"

void sp_write_unsymbolized(struct sp_output *output, struct sp_unsymbolized *profile);
/*
 * Adds the profile in @lines to the counts of @target, with each branch as one sample.
 * @base_address is added to each address. An error is stored in @lines.
 */
void sp_read_unsymbolized(struct sp_line_reader *lines, struct sp_target *target, u64 base_address);

#endif /* __SPROFGEN_FORMAT_UNSYMBOLIZED_H */
