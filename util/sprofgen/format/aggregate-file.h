/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The aggregate file: see Documentation/sprofgen/aggregate-format.md. Users keep
 * these files, so what any release has written must stay readable.
 */
#ifndef __SPROFGEN_FORMAT_AGGREGATE_FILE_H
#define __SPROFGEN_FORMAT_AGGREGATE_FILE_H

#include <stdio.h>

#include "util/sprofgen/base/output-file.h"
#include "util/sprofgen/counts/aggregate.h"

#define SP_AGGREGATE_MAGIC "SPROFAGG"

/* Writes @aggregate, which must be finalized. Returns 0, or a negative errno with a message. */
int sp_aggregate__write(const struct sp_aggregate *aggregate, struct sp_output *output);
/*
 * Reads the next aggregate in @file, which messages call @name. Returns 0, or a negative errno with
 * a message. Call sp_aggregate__exit() in both cases.
 */
int sp_aggregate__read(struct sp_aggregate *aggregate, FILE *file, const char *name);

/* These encode and decode only the uncompressed body. */
void sp_aggregate__encode(const struct sp_aggregate *aggregate, struct sp_buffer *body);
int sp_aggregate__decode(struct sp_aggregate *aggregate, struct sp_bytes body, const char *name);

#endif /* __SPROFGEN_FORMAT_AGGREGATE_FILE_H */
