# SPDX-License-Identifier: GPL-2.0
# The optional clang plugin. It must be built against the LLVM that will load it.

LLVM_CONFIG ?= llvm-config-22
PLUGIN ?= build/sprofgen-unpredictable.so
libdir ?= $(prefix)/lib

.PHONY: plugin install-plugin

plugin: $(PLUGIN)

$(PLUGIN): util/sprofgen-plugin/unpredictable.cpp
	@test -e "$$($(LLVM_CONFIG) --includedir)/llvm/IR/PassManager.h" || \
		{ echo "the plugin needs LLVM's headers: install llvm-22-dev, or set LLVM_CONFIG" >&2; exit 1; }
	@mkdir -p $(@D)
	$(CXX) -isystem "$$($(LLVM_CONFIG) --includedir)" $$($(LLVM_CONFIG) --cxxflags) -std=c++26 -O1 \
		-Wall -Wextra -Werror $(CPPFLAGS) $(CXXFLAGS) -fPIC -shared $(LDFLAGS) -o $@ $<

install-plugin: $(PLUGIN)
	install -D -m 644 $< '$(DESTDIR)$(libdir)/perf-sprofgen/$(<F)'
