i386_ALIASES := i386 i486 i586 i686 x86 ia32
i386_TRIPLET := i686-linux-gnu
i386_MULTIARCH := i386-linux-gnu
i386_EMULATOR := qemu-i386
i386_RUNS_ON := x86_64
i386_FAMILY := x86
i386_HOOKS := preload/arch/linux32_hooks.c
i386_PLATFORMS := i586 i686
# gcc would remark on each 64-bit atomic that it is aligned to 8 bytes, as it must be.
i386_CFLAGS := -Wno-psabi
