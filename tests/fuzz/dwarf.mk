# Paths in the DWARF lead only to the input's second file: dwarf.c stands in for what would open them.
$(BUILD)/fuzz/dwarf: $(call objects,tests/fuzz/elfutils.c common/elf/debug_places.c \
	$(wildcard tools/base/*.c tools/profile/symbols/dwarf*.c) \
	$(addprefix tools/profile/model/,demangle.c manglings.c metric.c paths.c profile.c) \
	$(addprefix tools/profile/symbols/,elf_file.c folded.c locate.c ranges.c sections.c split_file.c \
		stand_ins.c symbol_table.c))
$(BUILD)/fuzz/dwarf: FUZZ_LIBS = $(DUMP_LIBS) -Wl,--wrap=elf_file_open

# It takes a call for a hang when the fuzzer's counters stand still, so it must not move them itself.
$(call objects,tests/fuzz/elfutils.c): override CFLAGS += -fno-sanitize=fuzzer-no-link

# libFuzzer's checks of memory would count libdw's too, so elfutils.c has its own.
fuzz-long-dwarf fuzz-short-dwarf: FUZZ_FLAGS = -max_len=8192 -malloc_limit_mb=0 -rss_limit_mb=0 -detect_leaks=0
fuzz-short-dwarf: FUZZ_RUNS = 3000
