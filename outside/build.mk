# prof-run's recorder for other processes. It opens logs and reads perf's registers as the worker does.
OUTSIDE_SOURCES = $(filter-out outside/deputy/%,$(call files,outside,*.c)) $(RECORDER_SOURCES) $(MACHINE_SOURCES) \
	$(addprefix preload/worker/,board.c perf_records.c log/claim.c log/path.c)

$(BUILD)/obj/outside/%.o: OWN_CFLAGS = $(PRELOAD_INCLUDES)
