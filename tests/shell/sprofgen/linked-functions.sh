#!/bin/sh
# sprofgen: folded, overridden and indirectly entered functions
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
