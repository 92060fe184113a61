.PHONY: examples

LUA_CFLAGS = $$(pkg-config --cflags lua5.4)
LUA_LIBS = $$(pkg-config --libs lua5.4)
EXAMPLE_PROGRAMS := $(addprefix $(BUILD)/examples/,labels event-loop libheap.so lua-threads)

examples: all $(EXAMPLE_PROGRAMS) ## build the programs that show how to use the API
check-e2e: examples

$(BUILD)/obj/examples/heap_profiler.o: OWN_CFLAGS = -fPIC
$(BUILD)/obj/examples/lua/%.o: OWN_CFLAGS = $(LUA_CFLAGS)
$(BUILD)/obj/tests/e2e/programs/restarts/%.tidy: LINT_FLAGS += $(LUA_CFLAGS)

$(BUILD)/examples/labels: $(call objects,examples/labels.c)
$(BUILD)/examples/libheap.so: $(call objects,examples/heap_profiler.c)
$(BUILD)/examples/libheap.so: EXAMPLE_LIBS = -shared
$(BUILD)/examples/lua-threads: $(call objects,$(wildcard examples/lua/*.c examples/lua/binding/*.c))
$(BUILD)/examples/lua-threads: EXAMPLE_LIBS = -pthread $(LUA_LIBS)

$(filter-out %/event-loop,$(EXAMPLE_PROGRAMS)):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(EXAMPLE_LIBS) -o $@

$(BUILD)/examples/event-loop: examples/event_loop.cc include/libprof.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CXX) -Iinclude -Wall -Wextra -Wconversion $(CPPFLAGS) $(CXXFLAGS) $(LDFLAGS) $< -o $@
