#!/bin/sh
# sprofgen: perf.data encodings, unusual samples and periods
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
