DUMP_SOURCES := $(call files,tools/dump,*.c)
DUMP_LIBS := -ldw -lelf -lzstd -lz -liberty -lm

$(BUILD)/obj/tools/%.o: OWN_CFLAGS = $(TOOL_INCLUDES)

all: $(BUILD)/prof-dump

$(BUILD)/prof-dump: $(call objects,$(DUMP_SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(DUMP_LIBS) -o $@
