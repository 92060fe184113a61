DUMP_TEST_SOURCES := tests/unit/dump/test_text.c tools/dump/model/demangle.c \
	tools/dump/views/shorten.c $(wildcard tools/dump/base/*.c)

UNIT_TESTS += $(BUILD)/tests/dump

$(BUILD)/tests/dump: $(call objects,$(DUMP_TEST_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(DUMP_LIBS) $(CHECK_LIBS) -o $@
