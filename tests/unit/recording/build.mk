RECORDING_TEST_SOURCES := $(wildcard tests/unit/recording/*.c) $(SETTINGS_SOURCES) \
	$(addprefix preload/,channel/capture.c channel/glob.c channel/mirror.c channel/pool.c channel/ring.c environment.c \
		sampler/signal/weights.c seccomp_filter.c settings.c \
		worker/intern_table.c worker/log_path.c worker/context.c worker/windows.c channel/message.c)

UNIT_TESTS += $(BUILD)/tests/recording

$(BUILD)/tests/recording: $(call objects,$(RECORDING_TEST_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -pthread -lseccomp $(CHECK_LIBS) -o $@
