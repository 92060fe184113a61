UNWIND_BENCH_LIBS := $(UNWIND_LIBS) -lunwind
UNWIND_BENCH_SOURCES := tests/bench/unwind_bench.c tests/unit/unwind/self.c $(UNWIND_SOURCES)
