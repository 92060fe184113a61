# Chooses the architecture. Each folder here describes itself in an arch.mk:
#
#   NAME_ALIASES        what people and compilers call it, as make patterns
#   NAME_TRIPLET        the prefix of Debian's cross compiler
#   NAME_MULTIARCH      its folder under Debian's /usr/lib
#   NAME_EMULATOR       the command that runs its programs on another machine
#   NAME_RUNS_ON        the other architectures that need no emulator for that
#   NAME_PLATFORMS      what its loader may put in place of $PLATFORM
#   NAME_CFLAGS         flags that CFLAGS may override
#   NAME_SIGNAL_CFLAGS  what keeps the compiler from calling helpers in signal-context code
#   NAME_FAMILY         the folder of what it shares with its 32-bit or 64-bit sibling
#   NAME_HOOKS          hooks that it needs from outside its folder

ARCHES := $(patsubst preload/arch/%/arch.mk,%,$(wildcard preload/arch/*/arch.mk))
include $(ARCHES:%=preload/arch/%/arch.mk)

# $(call arch_named,NAME) also takes a triplet.
arch_named = $(firstword $(foreach name,$1 $(firstword $(subst -, ,$1)),\
	$(foreach arch,$(ARCHES),$(if $(filter $($(arch)_ALIASES),$(name)),$(arch)))))
# Only the multiarch name follows flags such as -m32, but not every compiler has one.
COMPILER_TARGET := $(or $(shell $(CC) $(CFLAGS) -print-multiarch 2>/dev/null),\
	$(shell $(CC) -dumpmachine 2>/dev/null || uname -m))

# An ARCH in the environment is meant for some other build, usually a kernel's.
ASKED_ARCH := $(if $(filter command,$(origin ARCH)),$(shell echo '$(ARCH)' | tr A-Z a-z))
override ARCH := $(call arch_named,$(or $(ASKED_ARCH),$(COMPILER_TARGET)))
ifeq ($(ARCH),)
$(error libprof has no port to $(or $(ASKED_ARCH),$(COMPILER_TARGET)); there are: $(ARCHES))
endif

ARCH_FAMILY := $($(ARCH)_FAMILY)

NATIVE_ARCH := $(call arch_named,$(shell cc -dumpmachine 2>/dev/null || uname -m))
IS_FOREIGN := $(filter-out $(NATIVE_ARCH),$(ARCH))
IS_CROSS := $(and $(ASKED_ARCH),$(IS_FOREIGN))
TOOL_PREFIX := $(if $(IS_FOREIGN),$($(ARCH)_TRIPLET)-)
EMULATOR ?= $(if $(filter $(NATIVE_ARCH),$(ARCH) $($(ARCH)_RUNS_ON)),,$($(ARCH)_EMULATOR))
PKG_CONFIG ?= $(if $(IS_FOREIGN),PKG_CONFIG_PATH=/usr/lib/$($(ARCH)_MULTIARCH)/pkgconfig )pkg-config

ifneq ($(ARCH),$(call arch_named,$(COMPILER_TARGET)))
ifeq ($(origin CC),command line)
$(error CC=$(CC) builds for $(COMPILER_TARGET), not for $(ARCH))
endif
CC := $(TOOL_PREFIX)gcc
ifeq ($(shell command -v $(CC))$(filter deps-cross clean help check-cross%,$(MAKECMDGOALS)),)
$(error $(CC) is missing; `make deps-cross` installs it, or name another compiler with CC=)
endif
endif
