#!/bin/sh
# sprofgen: recordings without branch stacks
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
