#!/bin/sh
# sprofgen: the Next lines and the documented recipes apply the profile
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
