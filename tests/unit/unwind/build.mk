UNWIND_BENCH_LIBS := $(UNWIND_LIBS) -lunwind
UNWIND_BENCH_SOURCES := bench/unwind_bench.c tests/unit/unwind/self.c $(UNWIND_SOURCES)

# The folders of an architecture and of its family add tests, and the means to step a program.
UNWIND_TEST_FOLDERS := tests/unit/unwind $(addprefix tests/unit/unwind/,$(ARCH) $(ARCH_FAMILY))
UNWIND_STEPPER_SOURCES := $(UNWIND_SOURCES) \
	$(addprefix tests/unit/unwind/,self.c stepper.c $(ARCH_FAMILY)/tracee.c)
UNWIND_TEST_SOURCES := $(wildcard $(UNWIND_TEST_FOLDERS:=/test_*.c) $(UNWIND_TEST_FOLDERS:=/*.S)) \
	$(addprefix tests/unit/unwind/,main.c image.c capture.c) $(UNWIND_STEPPER_SOURCES)

UNIT_TESTS += $(BUILD)/tests/unwind
check-unit: | $(BUILD)/tests/step-library
check-e2e: $(BUILD)/tests/step-library

$(BUILD)/obj/tests/unit/unwind/%.o: OWN_CFLAGS = $(PRELOAD_INCLUDES) -Itests \
	-fasynchronous-unwind-tables

$(BUILD)/tests/unwind: $(call objects,$(UNWIND_TEST_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(UNWIND_LIBS) $(CHECK_LIBS) -o $@

$(BUILD)/tests/step-library: \
		$(call objects,tests/unit/unwind/step_library.c $(UNWIND_STEPPER_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(UNWIND_LIBS) -o $@

STEP_PROGRAM_SOURCE := $(wildcard tests/unit/unwind/$(ARCH)/step_program.c)
check-e2e: $(if $(STEP_PROGRAM_SOURCE),$(BUILD)/tests/step-program)
$(BUILD)/tests/step-program: $(call objects,$(STEP_PROGRAM_SOURCE) $(UNWIND_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(UNWIND_LIBS) -o $@

# Lint leaves out what only another architecture can compile.
OTHER_ARCH_TESTS := $(filter-out $(UNWIND_TEST_SOURCES) $(STEP_PROGRAM_SOURCE), \
	$(wildcard tests/unit/unwind/*/*.c))
