.PHONY: check-kernels debian-kernel

DEBIAN_KERNEL := $(BUILD)/debian-kernel

debian-kernel: $(DEBIAN_KERNEL).made

$(DEBIAN_KERNEL).made: tests/kernels/fetch | $(AFTER_DEPS)
	scripts/install-packages kernels
	tests/kernels/fetch $(DEBIAN_KERNEL)
	@touch $@

check-kernels: all $(if $(filter x86_64,$(shell uname -m)),debian-kernel) ## record as an ordinary user under Debian's kernel, in an emulator
	$(PYTEST) tests/kernels
