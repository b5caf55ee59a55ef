#!/bin/sh
# sprofgen: profiles for GCC 16
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
