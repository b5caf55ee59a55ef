#!/bin/sh
# sprofgen: list, the default binary, and one profile for several binaries
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
