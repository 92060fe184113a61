.PHONY: check check-unit check-e2e check-conda check-cpython

# tests/unit/AREA/build.mk adds its Check programs to UNIT_TESTS.
UNIT_TESTS :=
CHECK_LIBS = $$($(PKG_CONFIG) --libs check)
pytest_with = LIBPROF_BUILD=$(abspath $1) $(PYTHON) -B -m pytest -q -p no:cacheprovider
NONE_SELECTED := 5
PYTEST = $(call pytest_with,$(BUILD))

$(BUILD)/obj/tests/%.o: WARNINGS = -Wall -Wextra
$(BUILD)/obj/tests/%.o: OWN_CFLAGS = $(PRELOAD_INCLUDES) $(TOOL_INCLUDES) -Itests

include $(wildcard tests/*/build.mk tests/unit/*/build.mk)

# A cross build has no tools, and so none of their tests.
UNIT_TESTS := $(filter-out $(if $(IS_CROSS),%/dump),$(UNIT_TESTS))
$(UNIT_TESTS): $(call objects,$(MACHINE_SOURCES))

check: check-unit check-e2e ## run the unit tests and the end-to-end tests

check-unit: $(UNIT_TESTS)
	@for test in $^; do $(EMULATOR) $$test || exit; done

# Unpacking libc's DWARF for each log would take a tenth of the tests' time; see harness.py.
$(BUILD)/tests/debug: | $(AFTER_DEPS)
	name=.build-id/$$(readelf -n "$$($(CC) -print-file-name=libc.so.6)" | \
		sed -n 's|.*Build ID: \(..\)|\1/|p').debug; \
	mkdir -p "$@/$${name%/*}"; \
	[ ! -e "/usr/lib/debug/$$name" ] || \
		objcopy --decompress-debug-sections "/usr/lib/debug/$$name" "$@/$$name"

# Many tests wait for a while, so three at a time keep two CPUs busy.
check-e2e: all $(BUILD)/tests/debug
	$(PYTEST) -m 'not alone and not conda and not unprofiled' -n 3 tests/e2e tests/hosts tests/project
	$(PYTEST) -m alone tests/e2e $(if $(PYTEST_ADDOPTS),|| test $$? = $(NONE_SELECTED))

check-conda: all ## test with programs that are newer than Debian's; needs micromamba
	$(PYTEST) -m conda tests/e2e

check-cpython: all ## compare CPython's own tests profiled and not; CPYTHON_TESTS picks some
	scripts/install-packages cpython
	CPYTHON_TESTS='$(CPYTHON_TESTS)' $(PYTEST) -n 2 tests/cpython
