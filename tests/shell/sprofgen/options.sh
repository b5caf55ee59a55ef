#!/bin/sh
# sprofgen: option spellings, the summary and exit codes
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
