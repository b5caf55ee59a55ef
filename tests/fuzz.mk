# SPDX-License-Identifier: GPL-2.0
# make fuzz [FUZZ_SECONDS=N] [FUZZ=target...]; 'make test' runs each target briefly, seeded.

FUZZ_SECONDS ?= 60
FUZZ_TARGETS := $(filter-out fuzz,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
FUZZ_CC := clang-22 -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# The code that does not depend on perf's session, compiled with perf's defines and include paths.
FUZZ_SOURCES := tests/fuzz/fuzz.c util/sprofgen/session/timeline.c \
	util/sprofgen/session/mapping-tree.c \
	$(filter-out %/demangle.c,$(wildcard $(patsubst %,util/sprofgen/%/*.c,base binary profile counts program unwind \
		inference analysis layout preinline gen format)))
FUZZ_FLAGS = -I. $(shell scripts/print-cpp-flags) -std=gnu23 -fno-strict-aliasing -MMD -MP
FUZZ_PERF := $(addprefix build/obj/,util/intel-pt-decoder/intel-pt-insn-decoder.o util/find_bit.o \
	util/ctype.o util/mutex.o util/rbtree.o libperf/lib.o libperf/zalloc.o libapi/str_error_r.o)

.PHONY: fuzz fuzzers
.PRECIOUS: build/fuzz/%.o

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	@$(FUZZ_CC) -fsanitize=fuzzer-no-link $(FUZZ_FLAGS) -c $< -o $@

build/fuzz/libsprofgen.a: $(FUZZ_SOURCES:%.c=build/fuzz/%.o)
	@rm -f $@ && ar rcs $@ $^

build/fuzz/fuzz-%: build/fuzz/tests/fuzz/%.o build/fuzz/libsprofgen.a
	@$(FUZZ_CC) -fsanitize=fuzzer $^ $(FUZZ_PERF) -ldw -lelf -lmd -lz -lzstd -lm -o $@

fuzzers: $(FUZZ_TARGETS:%=build/fuzz/fuzz-%)

fuzz: test-deps all fuzzers
	@tests/fuzz/run -max_total_time=$(FUZZ_SECONDS) $(FUZZ)

-include $(shell find build/fuzz -name '*.d' 2>/dev/null)
