#!/bin/sh
# sprofgen: the counts that clang and rustc take from the default profile
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
