/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GCC_CLONES_H
#define GCC_CLONES_H

#include "keep.h"

#define REPEAT4(stmt) ({ stmt; stmt; stmt; stmt; })

long other(long i);
long cross_module(long i);

#endif /* GCC_CLONES_H */
