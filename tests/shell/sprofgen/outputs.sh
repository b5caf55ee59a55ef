#!/bin/sh
# sprofgen: no output replaces an input, another output or a log
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
