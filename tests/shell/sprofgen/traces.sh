#!/bin/sh
# sprofgen: hardware traces convert in one pass
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
