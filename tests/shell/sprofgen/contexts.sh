#!/bin/sh
# sprofgen: unwinding, context limits, merging and trimming
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
