/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOCK_LAYOUT_H
#define BLOCK_LAYOUT_H

#include "keep.h"

/* Assigns @value to the file's own variable, in a way that prevents if-conversion. */
#define update(value) keep(sink = (value))

static unsigned int sink;

unsigned int mix_other_value(unsigned int value);

#endif /* BLOCK_LAYOUT_H */
