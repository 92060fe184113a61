x86_64_ALIASES := x86_64 x86-64 amd64 x64
x86_64_TRIPLET := x86_64-linux-gnu
x86_64_MULTIARCH := x86_64-linux-gnu
x86_64_EMULATOR := qemu-x86_64
x86_64_FAMILY := x86
x86_64_PLATFORMS := x86_64 haswell xeon_phi
