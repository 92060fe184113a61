$(BUILD)/fuzz/cfi: $(call objects,tests/fuzz/walking.c $(UNWIND_SOURCES))
$(BUILD)/fuzz/cfi: FUZZ_LIBS = $(UNWIND_LIBS)
fuzz-long-cfi: FUZZ_FLAGS = -max_len=2048
