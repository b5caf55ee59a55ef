#!/bin/sh
# sprofgen: branch weights, trip counts and call targets
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
