#!/bin/sh
# sprofgen: binary lookup by build-id, and --all
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
