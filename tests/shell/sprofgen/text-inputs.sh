#!/bin/sh
# sprofgen: input lists and unsymbolized profiles as editors save them
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
