#!/bin/sh
# sprofgen: each message names the true cause
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
