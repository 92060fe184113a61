# A fuzz target is NAME.c and NAME.mk, which lists what it links; jit.mk is an example. It starts
# from the files in seeds/NAME/, and from those that the program NAME.seeds writes into the folder
# that it is given. Either may be absent, and so may NAME.dict, a libFuzzer dictionary.
.PHONY: fuzz check-fuzz fuzz-coverage

FUZZ_SECONDS ?= 60
FUZZ_RULES := $(filter-out %/build.mk,$(wildcard tests/fuzz/*.mk))
FUZZ_TARGETS ?= $(basename $(notdir $(FUZZ_RULES)))

# What CI runs of each target, which may set its own number: about two seconds' worth.
FUZZ_RUNS = 10000

fuzz: ## run each fuzzer for FUZZ_SECONDS of CPU time; FUZZ_TARGETS picks some
	+$(MAKE_WITH_ASAN) $(FUZZ_TARGETS:%=fuzz-long-%)

check-fuzz:
	+$(MAKE_WITH_ASAN) $(FUZZ_TARGETS:%=fuzz-short-%)

fuzz-coverage: ## the lines that each fuzzer's seeds and corpus reach
	+$(MAKE_WITH_ASAN) BUILD=$(BUILD)/coverage FUZZ_CORPORA=$(BUILD)/asan/fuzz \
		CFLAGS='-fsanitize=address,fuzzer-no-link -fprofile-instr-generate -fcoverage-mapping' \
		$(FUZZ_TARGETS:%=fuzz-covered-%)

# The rest is for the builds that those start.

include $(FUZZ_RULES)

$(BUILD)/fuzz/%: $(call objects,tests/fuzz/%.c tests/fuzz/support.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(FUZZ_LIBS) -o $@

fuzz-long-%: $(BUILD)/fuzz/%
	tests/fuzz/run $< seconds $(FUZZ_SECONDS) $(FUZZ_FLAGS)

fuzz-short-%: $(BUILD)/fuzz/%
	tests/fuzz/run $< runs $(FUZZ_RUNS) $(FUZZ_FLAGS)

fuzz-covered-%: $(BUILD)/fuzz/%
	LLVM_PROFILE_FILE=$<.profraw tests/fuzz/run $< runs 0 $(wildcard $(FUZZ_CORPORA)/$*.corpus)
	llvm-profdata merge $<.profraw -o $<.profdata
	llvm-cov report $< -instr-profile=$<.profdata -ignore-filename-regex=tests/ \
		-show-region-summary=false -show-branch-summary=false
