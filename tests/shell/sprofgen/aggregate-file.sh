#!/bin/sh
# sprofgen: the aggregate file, sound and damaged
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
