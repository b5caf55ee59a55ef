#!/bin/sh
# sprofgen: event selection, throttling and many mappings
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
