#!/bin/sh
# sprofgen: output formats, and the compilers that read them
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
