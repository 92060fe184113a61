RUN_SOURCES := $(wildcard tools/run/*.c) $(SETTINGS_SOURCES) tools/dump/endings.c \
	$(addprefix tools/dump/base/,map.c memory.c message.c text.c utf8.c)

all: $(if $(IS_CROSS),,$(BUILD)/prof-run)

$(BUILD)/prof-run: $(call objects,$(RUN_SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--export-dynamic-symbol=libprof_stay_inactive $^ -lm -o $@
