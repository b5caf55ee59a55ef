#!/bin/sh
# sprofgen: tests skip when a tool is missing
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
