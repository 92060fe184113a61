$(BUILD)/fuzz/go_walk: $(call objects,tests/fuzz/walking.c $(UNWIND_SOURCES))
$(BUILD)/fuzz/go_walk: FUZZ_LIBS = $(UNWIND_LIBS)
fuzz-long-go_walk: FUZZ_FLAGS = -max_len=4096
fuzz-short-go_walk: FUZZ_RUNS = 1000
