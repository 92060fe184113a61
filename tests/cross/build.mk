.PHONY: check-cross bench-cross lint-ported

CROSS_ARCHES := $(filter-out $(NATIVE_ARCH),$(ARCHES))
cross_make = $(MAKE) ARCH=$* BUILD=$(BUILD)/$*

# The native build comes second, because the libraries that it needs may only just have been installed.
check-cross: | $(AFTER_DEPS) ## build and test for the other architectures; installs their packages
	scripts/install-packages build cross cross-test
	$(MAKE) all $(CROSS_ARCHES:%=check-cross-%)
	PYTHONPATH=tests/e2e $(PYTEST) -n 2 -rs tests/cross

check-cross-%:
	$(cross_make) all hosts check-unit lint-ported

# What lint has not seen on this machine, or may judge otherwise where a word has 32 bits.
lint-ported: lint-types \
	$(patsubst %,$(BUILD)/obj/%.tidy,$(filter preload/arch/%.c,$(LIBRARY_SOURCES) $(WORKER_SOURCES)))

bench-cross: | $(AFTER_DEPS) ## measure the memory that profiling adds on armhf
	scripts/install-packages build cross
	$(MAKE) all
	$(MAKE) ARCH=armhf BUILD=$(BUILD)/armhf all
	LIBPROF_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e $(PYTHON) -B tests/cross/memory.py
