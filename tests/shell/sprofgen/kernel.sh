#!/bin/sh
# sprofgen: profiles of a kernel and its modules
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
