#!/bin/sh
# sprofgen: line-based profiles from clang, gcc and rustc
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
