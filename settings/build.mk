# Linked into both the libraries and prof-run.
SETTINGS_SOURCES := $(wildcard settings/*.c)

$(BUILD)/obj/settings/%.o: OWN_CFLAGS = -fPIC -fvisibility=hidden
