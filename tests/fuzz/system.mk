$(BUILD)/fuzz/system: $(call objects,tests/fuzz/bpf.c preload/process/seccomp_filter.c \
	preload/process/filter_status.c preload/worker/thread_rights.c $(RECORDER_SOURCES))
$(BUILD)/fuzz/system: FUZZ_LIBS = $(UNWIND_LIBS) \
	-Wl,--wrap=open,--wrap=open64,--wrap=fopen,--wrap=fopen64,--wrap=clock_gettime
fuzz-long-system: FUZZ_FLAGS = -max_len=4096
