.PHONY: lint lint-format lint-shell lint-python lint-tidy lint-types format

SOURCE_C := $(call files,include preload settings tools,*.c)
TEST_C := $(call files,tests,*.c)
FORMATTED := $(SOURCE_C) $(TEST_C) $(call files,include preload settings tools tests,*.h) \
	$(call files,tests,*.cc)
SHELL_SCRIPTS = $(shell grep -rlE '^\#(!.*sh| shellcheck shell=.*)$$' .ci packaging scripts tests tools \
	--exclude-dir=node_modules)
LINT_FLAGS = $(LANGUAGE) $(PRELOAD_INCLUDES) $(TOOL_INCLUDES) -Itests

lint: lint-format lint-shell lint-python lint-tidy lint-types ## run the linters and the type check

lint-format: | $(AFTER_DEPS)
	@clang-format --dry-run --Werror $(FORMATTED)

lint-shell: | $(AFTER_DEPS)
	shellcheck -x $(SHELL_SCRIPTS)

lint-python: | $(AFTER_DEPS)
	$(PYTHON) -m flake8 --max-line-length 100 --extend-exclude node_modules tests
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy tests/bench

# A stamp for each file, so that only what changed is checked again.
lint-tidy: $(patsubst %,$(BUILD)/obj/%.tidy,$(SOURCE_C) $(TEST_C))
lint-types: $(patsubst %,$(BUILD)/obj/%.types,$(SOURCE_C))

$(BUILD)/obj/tests/deploy/%.tidy: LINT_FLAGS += $$(mpicc --showme:compile)

$(BUILD)/obj/%.c.tidy: %.c .clang-tidy | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@clang $(LINT_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LINT_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

$(BUILD)/obj/%.c.types: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@gcc $(LINT_FLAGS) $(WARNINGS) -Werror -O2 -S -MMD -MP -MT $@ -MF $@.d $< -o /dev/null
	@clang $(LINT_FLAGS) $(WARNINGS) -Werror -fsyntax-only $<
	@touch $@

format: ## lay out all C and C++ files as the linter wants them
	@clang-format -i $(FORMATTED)
