#!/bin/sh
# sprofgen: pseudo-probe profiles equal llvm-profgen's
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
