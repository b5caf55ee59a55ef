#!/bin/sh
# sprofgen: check, beside the compilers' own verdicts
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
