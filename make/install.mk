# make install, make uninstall   with PREFIX and DESTDIR

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions

PUBLIC_HEADERS := $(patsubst include/%,%,$(wildcard include/*.h include/ebprof/*.h))
INSTALLED_LIBRARIES := libebprof.a libebprof.so $(SONAME) libebprof.so.$(VERSION) \
	pkgconfig/libebprof.pc pkgconfig/ebprof.pc

refresh_loader_cache = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then \
	case "$(LIBDIR)" in /usr/*) /sbin/ldconfig;; esac; fi

ifdef CROSS
# The page has the command's own help, so it takes a command that runs here.
$(BUILD)/ebprof.1: packaging/ebprof.1.in packaging/help-to-man.sed $(BUILD)/ebprof
	$(MAKE) ARCH=$(HOST_ARCH) BUILD=build build/ebprof.1
	cp build/ebprof.1 $@
else
all: $(BUILD)/ebprof.1
$(BUILD)/ebprof.1: packaging/ebprof.1.in packaging/help-to-man.sed $(BUILD)/ebprof
	$(BUILD)/ebprof --help >$@.help
	sed -f packaging/help-to-man.sed $@.help | \
		sed -e 's|@VERSION@|$(VERSION)|' -e '/@OPTIONS@/{r /dev/stdin' -e 'd}' $< >$@
endif

.PHONY: install uninstall
install: all $(BUILD)/ebprof.1
	install -D -m 755 $(BUILD)/ebprof "$(DESTDIR)$(BINDIR)/ebprof"
	install -D -m 644 $(BUILD)/libebprof.a "$(DESTDIR)$(LIBDIR)/libebprof.a"
	install -m 644 $(BUILD)/libebprof.so "$(DESTDIR)$(LIBDIR)/libebprof.so.$(VERSION)"
	ln -sf libebprof.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libebprof.so"
	for header in $(PUBLIC_HEADERS); do \
		install -D -m 644 include/$$header "$(DESTDIR)$(INCLUDEDIR)/$$header" || exit; done
	sed -e 's|@VERSION@|$(VERSION)|' -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
		-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@LIB_LIBS@|$(LIB_LIBS)|' packaging/libebprof.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/libebprof.pc"
	ln -sf libebprof.pc "$(DESTDIR)$(LIBDIR)/pkgconfig/ebprof.pc"
	install -D -m 644 $(BUILD)/ebprof.1 "$(DESTDIR)$(DATADIR)/man/man1/ebprof.1"
	sed 's|^ExecStart=/usr/bin|ExecStart=$(BINDIR)|' packaging/ebprof.service | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/ebprof.service"
	install -D -m 644 packaging/ebprof.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/ebprof"
	install -D -m 644 packaging/ebprof.zsh "$(DESTDIR)$(ZSHDIR)/_ebprof"
	@$(refresh_loader_cache)

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/ebprof" "$(DESTDIR)$(DATADIR)/man/man1/ebprof.1" \
		"$(DESTDIR)$(UNITDIR)/ebprof.service" "$(DESTDIR)$(ZSHDIR)/_ebprof" \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/ebprof" \
		$(foreach file,$(INSTALLED_LIBRARIES),"$(DESTDIR)$(LIBDIR)/$(file)") \
		$(foreach file,$(PUBLIC_HEADERS),"$(DESTDIR)$(INCLUDEDIR)/$(file)")
	[ ! -d "$(DESTDIR)$(INCLUDEDIR)/ebprof" ] || \
		rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(INCLUDEDIR)/ebprof"
	@$(refresh_loader_cache)
