#!/bin/sh
# sprofgen: late callchains, duplicated branches and missing frames
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
