aarch64_ALIASES := aarch64 arm64
aarch64_TRIPLET := aarch64-linux-gnu
aarch64_MULTIARCH := aarch64-linux-gnu
# The architected cipher for pointer authentication is many times slower to emulate.
aarch64_EMULATOR := qemu-aarch64 -cpu max,pauth-impdef=on
aarch64_SIGNAL_CFLAGS := -mno-outline-atomics
aarch64_FAMILY := arm
aarch64_PLATFORMS := aarch64
# These protections cost nothing on a processor without them.
aarch64_CFLAGS := -mbranch-protection=standard
