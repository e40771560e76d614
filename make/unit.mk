# Unit tests: each tests/unit/test_*.c is a cmocka program; the other files there are shared.

UNIT_SOURCES := $(sort $(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c)))
# Those are written for x86-64. Another architecture has a folder, and a cross build an emulator.
ifneq ($(ARCH),x86_64)
UNIT_SOURCES := $(sort $(wildcard tests/unit/$(ARCH)/test_*.c))
UNIT_SUPPORT :=
endif
UNIT_EMULATOR := $(if $(CROSS),qemu-$(firstword $(subst -, ,$(CROSS))) -L $(SYSROOT))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

$(BUILD)/tests/unit/support.a: $(UNIT_SUPPORT)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(UNIT_TESTS): %: %.o $(BUILD)/tests/unit/support.a $(BUILD)/internal.a
	$(CC) $(ALL_LDFLAGS) $^ $(LIB_LIBS) -lcmocka -o $@

.PHONY: unit-test
unit-test: $(UNIT_TESTS)
	@status=0; for test in $^; do $(UNIT_EMULATOR) $$test || status=1; done; exit $$status

.PHONY: check-arm64
check-arm64:
	$(MAKE) ARCH=arm64 all unit-test

-include $(UNIT_TESTS:=.d) $(UNIT_SUPPORT:.o=.d)
