#!/bin/sh
# sprofgen: record selects events for the PMU
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
