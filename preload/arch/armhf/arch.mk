armhf_ALIASES := armhf arm arm32 armv6% armv7% armv8l
armhf_TRIPLET := arm-linux-gnueabihf
armhf_MULTIARCH := arm-linux-gnueabihf
armhf_EMULATOR := qemu-arm
armhf_FAMILY := arm
armhf_HOOKS := preload/arch/linux32_hooks.c
armhf_PLATFORMS := v6l v7l v8l
