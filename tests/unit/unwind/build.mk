UNWIND_BENCH_LIBS := $(UNWIND_LIBS) -lunwind
UNWIND_BENCH_SOURCES := tests/bench/unwind_bench.c tests/unit/unwind/self.c $(UNWIND_SOURCES)

UNWIND_STEPPER_SOURCES := $(addprefix tests/unit/unwind/,self.c stepper.c) $(UNWIND_SOURCES)
UNWIND_TEST_SOURCES := $(wildcard tests/unit/unwind/test_*.c) \
	$(addprefix tests/unit/unwind/,main.c image.c oddities.S) $(UNWIND_STEPPER_SOURCES)

UNIT_TESTS += $(BUILD)/tests/unwind
check-e2e: $(BUILD)/tests/step-library

$(BUILD)/tests/unwind: $(call objects,$(UNWIND_TEST_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(UNWIND_LIBS) $(CHECK_LIBS) -o $@

$(BUILD)/tests/step-library: \
		$(call objects,tests/unit/unwind/step_library.c $(UNWIND_STEPPER_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(UNWIND_LIBS) -o $@
