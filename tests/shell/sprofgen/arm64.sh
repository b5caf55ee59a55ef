#!/bin/sh
# sprofgen: AArch64 recordings convert on any host
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
