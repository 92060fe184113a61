.PHONY: check-hardening check-asan check-tsan check-memcheck asan-unit asan-dump \
	tsan-channel tsan-soak

TSAN_SECONDS ?= 5
MEMCHECK_SECONDS ?= 3

check-hardening: ## short fuzz runs, the sanitizers, Valgrind and a short soak; installs their packages
	scripts/install-packages build test hardening
	+$(MAKE) --no-print-directory check-asan check-tsan check-memcheck check-soak
	+$(MAKE) --no-print-directory check-fuzz

# ---- ASan and UBSan: one build, which the fuzzers share ----

ASAN_CFLAGS ?= -O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all -fno-sanitize-coverage=stack-depth
MAKE_WITH_ASAN = $(MAKE) --no-print-directory SANITIZER=asan BUILD=$(BUILD)/asan CC=clang \
	CFLAGS='$(ASAN_CFLAGS)' PLAIN_BUILD=$(abspath $(BUILD))

check-asan: all
	+$(MAKE_WITH_ASAN) asan-unit asan-dump

ifdef SANITIZER
# Signal-context code is instrumented too, which an ordinary build forbids.
$(call objects,$(SIGNAL_SOURCES)): OWN_CFLAGS = $(PRELOAD_CFLAGS)
endif

ifeq ($(SANITIZER),asan)
# A short fuzz run repeats only if its coverage does. The stack's depth would not, and nor would the
# probes of a hash table, whose seed and keys differ in each process.
$(call objects,tools/base/map.c): override CFLAGS += -fno-sanitize=fuzzer-no-link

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
		$(PYTEST) -n 2 tests/e2e/dump -k "not memory"
endif

# ---- The worker as a library on the host's libc, for TSan and for Memcheck ----

ifneq ($(filter tsan memcheck,$(SANITIZER)),)
ONE_LIBC_LIBRARIES := $(BUILD)/libprof.so $(BUILD)/libprof-worker.so
$(BUILD)/libprof.so: $(call objects,tests/hardening/one_libc.c)
$(BUILD)/libprof.so: LDFLAGS += -Wl,--wrap=worker_loader_load,--wrap=launch_start \
	-Wl,--wrap=launch_await_exit,--wrap=brief_may_begin_alone,--wrap=exports_find_all_next
$(call objects,tests/hardening/one_libc.c): OWN_CFLAGS = $(PRELOAD_CFLAGS) -fno-sanitize=all
$(call objects,tests/hardening/shared_worker.c): OWN_CFLAGS = $(PRELOAD_CFLAGS)

# The early start would come before the loader is ready for a dlopen, and before TSan's own.
$(call objects,preload/process/start.c): OWN_CFLAGS += -D__gmon_start__=unused_early_start

$(BUILD)/libprof-worker.so: $(call objects,tests/hardening/shared_worker.c $(WORKER_SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_LDFLAGS) $^ $(UNWIND_LIBS) -o $@
endif

# ---- TSan ----

TSAN_CFLAGS ?= -O1 -g1 -fsanitize=thread -w

# gcc, because its runtime is a shared library, in front of which our hooks can stand.
check-tsan: soak-parts
	+$(MAKE) --no-print-directory SANITIZER=tsan BUILD=$(BUILD)/tsan PLAIN_BUILD=$(BUILD) CC=gcc \
		CFLAGS='$(TSAN_CFLAGS)' CPPFLAGS=-Itests/hardening/tsan \
		--assume-old=$(BUILD)/tsan/obj/signal-context.checked tsan-channel tsan-soak

ifeq ($(SANITIZER),tsan)
$(ONE_LIBC_LIBRARIES): LDFLAGS += -Wl,--version-script=tests/hardening/tsan/hidden.map

# TSan calls confstr before it is ready, and the API needs that hook.
$(call objects,preload/hooks/api.c $(addprefix preload/sampler/,next.c exports.c module_tables.c)): \
	OWN_CFLAGS += -fno-sanitize=all

$(BUILD)/tests/channel-races: $(call objects,tests/hardening/tsan/channel_races.c $(CHANNEL_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

tsan-channel: $(BUILD)/tests/channel-races
	$<

# The worker has no stderr, so the report goes to a file. Reads and writes of files are taken to
# order nothing. TSan does not follow a child that is forked from threads.
tsan-soak: export TSAN_OPTIONS = halt_on_error=1 log_path=report io_sync=0 atexit_sleep_ms=0
tsan-soak: $(ONE_LIBC_LIBRARIES) $(BUILD)/tests/soak-host
	$(SOAK) --name tsan --one-round --seconds $(TSAN_SECONDS) --without forks
endif

# ---- Valgrind's Memcheck ----

# Valgrind runs one thread at a time, and only its fair scheduler lets the worker have its turn.
MEMCHECK := valgrind -q --fair-sched=yes --leak-check=full --error-exitcode=99 --log-file=report.%p \
	--trace-children=yes --trace-children-skip-by-arg=--leave \
	--suppressions=$(CURDIR)/tests/hardening/memcheck.supp
MEMCHECK_SOAK = $(SOAK) --one-round --seconds $(MEMCHECK_SECONDS)

# tsearch keeps a flag in its pointers, so its nodes look possibly lost.
check-memcheck: soak-parts
	$(MEMCHECK_SOAK) --name memcheck --under '$(MEMCHECK)'
	+$(MAKE) --no-print-directory SANITIZER=memcheck BUILD=$(BUILD)/memcheck CFLAGS='-O1 -g1' \
		CPPFLAGS=-DMEMCHECK_SEES_WORKER \
		--assume-old=$(BUILD)/memcheck/obj/signal-context.checked $(BUILD)/memcheck/libprof.so \
		$(BUILD)/memcheck/libprof-worker.so
	$(MEMCHECK_SOAK) --name "memcheck with the worker's heap" \
		--under '$(MEMCHECK) --show-possibly-lost=no --errors-for-leak-kinds=definite,indirect' \
		--preload $(abspath $(BUILD))/memcheck/libprof.so
