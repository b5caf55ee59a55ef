#!/bin/sh
# sprofgen: names and line offsets that the compiler will look up
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
