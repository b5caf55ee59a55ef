#!/bin/sh
# sprofgen: debug info formats and locations
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
