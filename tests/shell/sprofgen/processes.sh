#!/bin/sh
# sprofgen: process lifecycles and mapping layouts
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
