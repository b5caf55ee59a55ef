#!/bin/sh
# sprofgen: mispredict profiles and the clang plugin
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
