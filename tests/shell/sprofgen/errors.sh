#!/bin/sh
# sprofgen: invalid input is rejected and no file is lost
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
