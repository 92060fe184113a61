.PHONY: check-hardening check-asan check-tsan check-memcheck asan-unit asan-dump

HARDENING_CHECKS := check-fuzz check-asan

check-hardening: ## short fuzz runs, the sanitizers, Valgrind and a short soak; installs their packages
	scripts/install-packages build test hardening
	+$(MAKE) --no-print-directory $(HARDENING_CHECKS)

# ---- ASan and UBSan: one build, which the fuzzers share ----

ASAN_CFLAGS ?= -O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all
MAKE_WITH_ASAN = $(MAKE) --no-print-directory SANITIZER=asan BUILD=$(BUILD)/asan CC=clang \
	CFLAGS='$(ASAN_CFLAGS)' PLAIN_BUILD=$(abspath $(BUILD))

check-asan: all
	+$(MAKE_WITH_ASAN) asan-unit asan-dump

ifdef SANITIZER
# Signal-context code is instrumented too, which an ordinary build forbids.
$(call objects,$(SIGNAL_SOURCES)): OWN_CFLAGS = $(PRELOAD_CFLAGS)
endif

ifeq ($(SANITIZER),asan)
# The unwinder's tests walk their own frames, which must keep their shape, and compare them with
# glibc's backtrace, to which ASan's wrapper would add one.
$(BUILD)/obj/tests/unit/unwind/%.o: override CC = gcc
$(BUILD)/obj/tests/unit/unwind/%.o: override CFLAGS = -O2 -g -Dbacktrace=__backtrace

# Some tests bound the growth of memory, to which freed blocks in quarantine add.
asan-unit: export ASAN_OPTIONS = quarantine_size_mb=4
asan-unit: check-unit

# The logs come from the ordinary libraries. A report must not pass for a refusal, whose status is 1.
# Tests with "memory" in their names cap it, and ASan cannot start under such a cap.
asan-dump: $(BUILD)/prof-dump
	ln -sf $(addprefix $(PLAIN_BUILD)/,libprof.so libprof-worker.so prof-run) $(BUILD)
	ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 \
		$(PYTEST) -n 2 tests/e2e/test_dump_*.py -k "not memory"
endif
