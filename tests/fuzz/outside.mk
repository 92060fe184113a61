$(BUILD)/fuzz/outside: $(call objects,outside/sampling/ring_records.c outside/sampling/signal_frames.c \
	preload/worker/perf_records.c common/proc.c)
