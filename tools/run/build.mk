RUN_SOURCES := $(wildcard tools/run/*.c) $(SETTINGS_SOURCES) common/log/chunk.c common/log/old_logs.c common/proc.c \
	$(addprefix tools/base/,arguments.c endings.c log_file.c map.c memory.c message.c spawn.c text.c utf8.c)

all: $(if $(IS_CROSS),,$(BUILD)/prof-run)

$(BUILD)/prof-run: $(call objects,$(sort $(RUN_SOURCES) $(OUTSIDE_SOURCES)))
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--export-dynamic-symbol=libprof_stay_inactive $^ $(UNWIND_LIBS) -o $@

# Links through which each program's loader finds the library of its own architecture; see
# installation.h. A cross build in FOLDER/ARCH adds its own to those of the native build in FOLDER.
PLATFORM_ROOT := $(if $(IS_CROSS),$(patsubst %/$(ARCH),%,$(BUILD)),$(BUILD))
PLATFORM_LINKS := $($(ARCH)_PLATFORMS:%=$(PLATFORM_ROOT)/platforms/%/libprof.so)

all: $(PLATFORM_LINKS)

$(PLATFORM_LINKS): | $(BUILD)/libprof.so $(BUILD)/libprof-worker.so
	@mkdir -p $(@D)
	@ln -frs $(BUILD)/libprof.so $@

# A cross build for this machine's other word size also gives prof-run a deputy; see
# outside/deputy_words.h. It is static, since a machine that runs static programs may have no libc
# for them.
DEPUTY := $(and $(IS_CROSS),$(filter $(ARCH_FAMILY),$($(NATIVE_ARCH)_FAMILY)),$(PLATFORM_ROOT)/outside-rec)
DEPUTY_SOURCES = outside/deputy/main.c $(OUTSIDE_SOURCES) $(filter-out tools/run/%,$(RUN_SOURCES))

ifneq ($(DEPUTY),)
all: $(DEPUTY)

$(DEPUTY): $(call objects,$(sort $(DEPUTY_SOURCES)))
	$(CC) $(CFLAGS) $(LDFLAGS) -static -Wl,--gc-sections $^ $(UNWIND_LIBS) -o $@
endif
