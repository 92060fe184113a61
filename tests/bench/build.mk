.PHONY: bench bench-deps

BENCH_PROGRAMS := $(addprefix $(BUILD)/bench/,spin waits unwind)

bench: all $(BENCH_PROGRAMS) | bench-deps ## measure the cost beside perf and gperftools
	$(PYTHON) -B tests/bench/bench.py $(BUILD) $(BENCH_SECTIONS)

bench-deps: | $(AFTER_DEPS)
	scripts/install-packages bench

$(BUILD)/bench/spin: tests/bench/spin.c
$(BUILD)/bench/waits: tests/e2e/programs/waits.c
$(BUILD)/bench/spin $(BUILD)/bench/waits:
	@mkdir -p $(@D)
	gcc -O2 -g -fomit-frame-pointer -pthread -Itests $< -o $@

$(BUILD)/obj/tests/bench/unwind_bench.o: | bench-deps

.SECONDEXPANSION:
$(BUILD)/bench/unwind: $$(call objects,$$(UNWIND_BENCH_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(UNWIND_BENCH_LIBS) -o $@
