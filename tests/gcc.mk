# SPDX-License-Identifier: GPL-2.0
# make test-gcc: the GCC tests with older GCC releases, which micromamba installs from conda-forge.

GCC_RELEASES ?= 11 12 14
GCC_DIRECTORY ?= build/gcc
GCCS := $(addprefix $(GCC_DIRECTORY)/gcc-,$(GCC_RELEASES))

.PHONY: test-gcc
test-gcc: test-deps all $(GCCS:=/bin/x86_64-conda-linux-gnu-g++)
	@SPROFGEN_GCCS='$(abspath $(GCCS))' tests/run build/perf gcc

$(GCC_DIRECTORY)/gcc-%/bin/x86_64-conda-linux-gnu-g++:
	micromamba create -q -y -p '$(abspath $(GCC_DIRECTORY))/gcc-$*' -c conda-forge gxx_impl_linux-64=$*
