# Linked into both libprof.so and prof-run.
SETTINGS_SOURCES := $(wildcard settings/*.c)

$(BUILD)/obj/settings/%.o: OWN_CFLAGS = -fPIC -fvisibility=hidden
