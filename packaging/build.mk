.PHONY: install uninstall dist deb bundle check-install

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib$(if $(IS_CROSS),/$($(ARCH)_MULTIARCH))
VERSION := $(shell sed -n 's/.*LIBPROF_VERSION "\(.*\)"/\1/p' include/libprof/version.h)

# Through the environment, so that any path is safe.
install uninstall: export INSTALL_PREFIX = $(PREFIX)
install uninstall: export INSTALL_LIBDIR = $(LIBDIR)
install uninstall: export INSTALL_DESTDIR = $(DESTDIR)
install uninstall: export INSTALL_LIBRARIES_ONLY = $(IS_CROSS)
install uninstall: export INSTALL_DEPUTY = $(DEPUTY)
install uninstall deb: export INSTALL_PLATFORMS = $($(ARCH)_PLATFORMS)

install: all ## install under PREFIX (/usr/local), with LIBDIR and DESTDIR; with ARCH, its libraries
	packaging/install-files install $(BUILD) $(VERSION)

uninstall: ## remove what `make install` put there
	packaging/install-files uninstall $(BUILD) $(VERSION)

dist: ## make a source archive, in the build folder
	packaging/make-dist $(BUILD) $(VERSION)

deb: all ## make a Debian package, in the build folder
	$(if $(IS_FOREIGN),$(error a package holds the tools too, so it must be made on an $(ARCH) machine))
	packaging/make-deb $(BUILD) $(VERSION)

bundle: all ## make a binary archive that needs only glibc, in the build folder
	$(if $(IS_CROSS),$(error an archive holds the tools too, so it must be made on an $(ARCH) machine))
	packaging/make-bundle $(BUILD) $(VERSION)

check-install: all ## test the installations, MPI and debuginfod; installs their packages
	scripts/install-packages deploy
	$(PYTEST) tests/deploy
