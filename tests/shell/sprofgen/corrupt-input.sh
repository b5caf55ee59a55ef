#!/bin/sh
# sprofgen: randomly corrupted binaries and samples
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
