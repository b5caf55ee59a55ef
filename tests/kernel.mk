# SPDX-License-Identifier: GPL-2.0
.PHONY: kernel-deps test-kernel test-autofdo

kernel-deps: test-deps
	@scripts/packages install scripts/packages.d/kernel

test-kernel: kernel-deps all
	@PERF=build/perf tests/shell/sprofgen/lib/run-cases tests/kernel/debian.sh

test-autofdo: kernel-deps all
	@PERF=build/perf JOBS=$(JOBS) tests/shell/sprofgen/lib/run-cases tests/kernel/autofdo.sh

bench: kernel-deps
