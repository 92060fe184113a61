WORKER_TEST_SOURCES := $(wildcard tests/unit/worker/*.c) \
	$(filter-out $(addprefix preload/worker/,main.c private_tls.c thread.c),$(WORKER_SOURCES))

UNIT_TESTS += $(BUILD)/tests/worker

$(BUILD)/tests/worker: $(call objects,$(WORKER_TEST_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(UNWIND_LIBS) $(CHECK_LIBS) -o $@
