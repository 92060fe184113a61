include preload/unwind/build.mk

CHANNEL_SOURCES := $(wildcard preload/channel/*.c) $(MACHINE_SOURCES) common/message.c
SIGNAL_SOURCES := $(wildcard preload/sampler/signal/*.c) $(MACHINE_SOURCES) $(EVENT_SOURCES) \
	common/settings/glob.c $(addprefix preload/channel/,clocks.c events.c launch.c lifecycle.c pool.c ring.c) \
	$(RUNTIME_READING_SOURCES)
# The handler's code comes first and together, so that a sample touches few pages.
LIBRARY_SOURCES := $(SIGNAL_SOURCES) $(filter-out $(SIGNAL_SOURCES),$(CHANNEL_SOURCES) $(SETTINGS_SOURCES) \
	common/address_table.c common/log/chunk.c common/log/preamble.c \
	$(wildcard $(patsubst %,preload/%/*.c,heap locks process api hooks sampler)) \
	$(wildcard preload/arch/$(ARCH)/hook_*.[cS]) $($(ARCH)_HOOKS))
WORKER_SOURCES := $(wildcard preload/worker/*.c preload/worker/log/*.c) $(CHANNEL_SOURCES) $(RECORDER_SOURCES)

# Unwind tables let cancellation and exceptions pass through the hooks.
PRELOAD_CFLAGS := $(PRELOAD_INCLUDES) -fPIC -fvisibility=hidden -fasynchronous-unwind-tables \
	-fdata-sections -include preload/channel/libc_version.h
SHARED_LDFLAGS := -shared -static-libgcc -Wl,-z,now,-z,defs,-z,nodelete,--as-needed

$(BUILD)/obj/preload/%.o: OWN_CFLAGS = $(PRELOAD_CFLAGS)

# Its imports are made weak in the objects, which must therefore hold real code.
$(call objects,$(LIBRARY_SOURCES)): OWN_CFLAGS = $(PRELOAD_CFLAGS) -fno-lto -U_FORTIFY_SOURCE

# On a 32-bit system, a hook would otherwise take the name of its twin with 64-bit time.
$(call objects,$(LIBRARY_SOURCES)): LANGUAGE += -U_TIME_BITS

# Whatever CFLAGS say, the compiler must add no calls of its own to signal-context code.
$(call objects,$(SIGNAL_SOURCES)): OWN_CFLAGS = $(PRELOAD_CFLAGS) -ffreestanding -fno-lto \
	-fno-stack-protector -fno-sanitize=all -U_FORTIFY_SOURCE $($(ARCH)_SIGNAL_CFLAGS)

# Other flags, such as a sanitizer's, may bring calls of their own.
CHECK_CALLS = $(if $(filter file,$(origin CFLAGS)),,:) NM=$$($(CC) -print-prog-name=nm) \
	scripts/check-system-calls preload/channel/own_calls.h

all: $(BUILD)/libprof.so $(BUILD)/libprof-worker.so

$(BUILD)/obj/signal-context.checked: $(call objects,$(SIGNAL_SOURCES))
	NM=$$($(CC) -print-prog-name=nm) scripts/check-signal-context $^
	@touch $@

$(BUILD)/libprof.so: $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/obj/signal-context.checked
ifdef SANITIZER
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_LDFLAGS) -Wl,-soname,libprof.so $(filter %.o,$^) -o $@
else
	scripts/link-for-any-libc $@ $(filter %.o,$^) -- $(CC) $(CFLAGS) $(LDFLAGS)
endif
	@$(CHECK_CALLS) $(filter %.o,$^)

# The worker is a static program that can start at any address. Not every compiler knows how to ask
# for one, and where libc has no start file for it, the worker relocates itself.
start_file = $(shell $(CC) $(CFLAGS) -print-file-name=$1)
CAN_LIBC_RELOCATE = $(filter /%,$(call start_file,rcrt1.o))
WORKER_START_SOURCES := $(wildcard preload/worker/start/*.c) \
	$(if $(CAN_LIBC_RELOCATE),,preload/arch/$(ARCH)/worker_relocation.c)
FIRST_START_FILES = $(foreach name,$(if $(CAN_LIBC_RELOCATE),r,S)crt1.o crti.o crtbeginS.o,\
	$(call start_file,$(name)))

# These run before libc has started, or take the place of its parts.
$(call objects,$(WORKER_START_SOURCES)): OWN_CFLAGS = $(PRELOAD_CFLAGS) -fno-lto -fno-stack-protector

# Each segment costs every process a mapping. libc would end the host if it could not protect one.
WORKER_LDFLAGS = -static -nostartfiles -Wl,-pie,--no-dynamic-linker,-z,text,--gc-sections \
	-Wl,-z,noseparate-code,-z,norelro $(if $(CAN_LIBC_RELOCATE),,-e worker_entry)

# See preload/worker/start/mappings.h.
WORKER_LDFLAGS += $(foreach name,mmap mmap64 __mmap __mremap munmap __munmap,-Wl,--wrap=$(name))

# libdw has a part for each of these machines, which would all have to be relocated at every start.
OTHER_MACHINES := $(filter-out $(subst armhf,arm,$(ARCH)),aarch64 alpha arc arm bpf csky hexagon i386 \
	ia64 loongarch m68k mips ppc ppc64 riscv s390 sh sparc x86_64)
WORKER_LDFLAGS += $(foreach machine,$(OTHER_MACHINES),-Wl,--defsym=$(machine)_init=abort)

# Its symbols get a prefix, or Valgrind would take its heap for the host's. The checkers need
# another kind of worker; see tests/hardening/build.mk.
ifndef SANITIZER
$(BUILD)/libprof-worker.so: $(call objects,$(WORKER_START_SOURCES) $(WORKER_SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) $(WORKER_LDFLAGS) $(FIRST_START_FILES) $^ $(UNWIND_LIBS) \
		$(call start_file,crtendS.o) $(call start_file,crtn.o) -o $@
	$$($(CC) -print-prog-name=objcopy) --prefix-symbols=worker_ $@
	@$(CHECK_CALLS) $(filter %.o,$^)
endif
