# make deb        build/ebprof_VERSION_ARCH.deb, and one for each architecture with a cross compiler
# make portable   build/ebprof-VERSION-ARCH.tar.gz, which runs on any Linux
#
# With ARCH, each makes only that architecture's, in its own build folder.

.PHONY: deb portable

DEB_STAGE = $(abspath $(BUILD))/deb
has_cross_compiler = $(shell command -v $(subst arm64,aarch64,$(1))-linux-gnu-gcc)
MORE_DEBS = $(if $(ASKED_ARCH),,$(filter-out $(ARCH),$(ARCHITECTURES)))
deb_for = $(if $(call has_cross_compiler,$(1)),$(MAKE) ARCH=$(1) BUILD=$(BUILD)/$(1) deb, \
	echo "no package for $(1), which takes scripts/setup --cross")

deb: all
	rm -rf "$(DEB_STAGE)"
	$(MAKE) install DESTDIR="$(DEB_STAGE)/debian/ebprof" PREFIX=/usr \
		LIBDIR=/usr/lib/$$($(CC) -print-multiarch) ZSHDIR=/usr/share/zsh/vendor-completions
	CC="$(CC)" CROSS=$(CROSS) SYSROOT="$(SYSROOT)" \
		packaging/build-deb "$(DEB_STAGE)" $(VERSION) "$(abspath $(BUILD))"
	+@$(foreach other,$(MORE_DEBS),$(call deb_for,$(other)) &&) true

$(BUILD)/launcher: $(BUILD)/packaging/launcher.o
	$(CC) -static-pie $(TARGET_FLAGS) $(LDFLAGS) $< -o $@

portable: $(BUILD)/ebprof $(BUILD)/launcher
	CC="$(CC) $(TARGET_FLAGS)" CROSS=$(CROSS) \
		packaging/build-portable $(BUILD) ebprof-$(VERSION)-$(ARCH)
