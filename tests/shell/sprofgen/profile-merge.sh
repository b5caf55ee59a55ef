#!/bin/sh
# sprofgen: merge, and the readers of stored profiles
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
