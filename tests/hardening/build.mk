# One build serves the fuzzers and the tests under ASan and UBSan.
ASAN_CFLAGS ?= -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all
MAKE_WITH_ASAN = $(MAKE) --no-print-directory SANITIZER=asan BUILD=$(BUILD)/asan CC=clang \
	CFLAGS='$(ASAN_CFLAGS)'

ifdef SANITIZER
# Signal-context code is instrumented too, which an ordinary build forbids.
$(call objects,$(SIGNAL_SOURCES)): OWN_CFLAGS = $(PRELOAD_CFLAGS)
endif
