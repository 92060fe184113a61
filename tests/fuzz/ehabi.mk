$(BUILD)/fuzz/ehabi: $(call objects,$(addprefix preload/unwind/,\
	ehabi_frame.c ehabi_tables.c layout.c compile.c entry_image.c))
$(BUILD)/fuzz/ehabi: FUZZ_LIBS = $(UNWIND_LIBS)
fuzz-long-ehabi: FUZZ_FLAGS = -max_len=4096
