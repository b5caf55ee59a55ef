/* SPDX-License-Identifier: GPL-2.0 */
/* Detects the type of an input from its first bytes, without consuming them. */
#ifndef __SPROFGEN_INPUT_INPUT_TYPE_H
#define __SPROFGEN_INPUT_INPUT_TYPE_H

#include <stdio.h>

/*
 * Sets @aggregate to a stream that the caller closes if @path is an aggregate, and else to NULL.
 * Returns a negative errno, with a message, if @path is a profile or another known file that is
 * not an input. Any other file is left for perf's reader to accept or reject.
 */
int sp_open_if_aggregate(const char *path, FILE **aggregate);

#endif /* __SPROFGEN_INPUT_INPUT_TYPE_H */
