#!/bin/sh
# sprofgen: samples are credited only to the build that ran
# SPDX-License-Identifier: GPL-2.0
exec "$(dirname "$0")/lib/run-cases" "$0" "$@"
