UNWIND_SOURCES := $(wildcard preload/unwind/*.c preload/arch/$(ARCH)/unwind_*.c)
UNWIND_LIBS := -ldw -lelf -lz -lzstd

$(BUILD)/obj/preload/%.o: OWN_CFLAGS = $(PRELOAD_INCLUDES) -fPIC -fvisibility=hidden
