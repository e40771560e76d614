# make             build/ebprof and the libraries
# make ARCH=arm64  the same in build/arm64, from a machine of another kind
# make test        every test; see docs/development.md for the other targets

ARCHITECTURES := x86_64 arm64
arch_named = $(patsubst amd64,x86_64,$(patsubst aarch64,arm64,$(1)))
HOST_ARCH := $(call arch_named,$(shell uname -m))
ASKED_ARCH := $(ARCH)
override ARCH := $(call arch_named,$(or $(ARCH),$(HOST_ARCH)))
ifeq ($(filter $(ARCH),$(ARCHITECTURES)),)
$(error ebprof builds for $(ARCHITECTURES), and not for $(ARCH))
endif

ifneq ($(ARCH),$(HOST_ARCH))
CROSS := $(subst arm64,aarch64,$(ARCH))-linux-gnu-
ifeq ($(shell command -v $(CROSS)gcc),)
$(error $(CROSS)gcc is missing: run scripts/setup --cross)
endif
SYSROOT := $(or $(shell scripts/sysroot $(ARCH)),$(error there are no libraries for $(ARCH)))
CC := $(CROSS)gcc
LD := $(CROSS)ld
AR := $(CROSS)ar
TARGET_FLAGS := --sysroot=$(SYSROOT)
BUILD ?= build/$(ARCH)
endif

BUILD ?= build
OBJCOPY ?= $(CROSS)objcopy
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
VERSION := $(shell sed -n 's/^\#define EBPROF_VERSION "\(.*\)"/\1/p' include/ebprof/common.h)
SONAME := libebprof.so.0

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
# CI sets WERROR=-Werror. A newer compiler's new warnings must not stop a user's build.
WARNINGS := -Wall -Wextra $(WERROR)
INCLUDES := -D_GNU_SOURCE -Iinclude -Isrc -I. -I$(BUILD)
ALL_CFLAGS = -std=gnu11 -fPIC -fvisibility=hidden -pthread $(WARNINGS) $(INCLUDES) -MMD -MP \
	$(TARGET_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE)
ALL_LDFLAGS = -pthread -Wl,-z,relro,-z,now,-z,noexecstack $(TARGET_FLAGS) $(LDFLAGS) $(SANITIZE)
DECODER_x86_64 := -lZydis
LIB_LIBS := -lbpf -ldw -lelf $(DECODER_$(ARCH)) -ljansson -liberty -llzma -lz -lzstd -lm
CLI_LIBS := -lncursesw -ltinfo -lmicrohttpd
BPF_CFLAGS = -target bpf -mcpu=v3 -O2 -g -D__TARGET_ARCH_$(ARCH) $(WARNINGS) -Isrc -I.

CLI_SOURCES := $(sort $(shell find src/cli -name '*.c'))
# In a folder named arch, what is for one architecture has its name.
sources_for = $(shell find src -name '*.c' '(' -path '*/arch/$(1)/*' -o -path '*/arch/$(1).c' ')')
FOREIGN_SOURCES := $(foreach other,$(filter-out $(ARCH),$(ARCHITECTURES)),$(call sources_for,$(other)))
LIB_SOURCES := $(filter-out $(CLI_SOURCES) $(FOREIGN_SOURCES),$(sort $(shell find src -name '*.c')))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/%.o)
SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/%.skel.h,$(wildcard bpf/*.bpf.c))

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/ebprof $(BUILD)/libebprof.a $(BUILD)/libebprof.so

$(BUILD)/%.bpf.o: bpf/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -ffile-prefix-map=$(CURDIR)=. -MMD -MP -MT $@ -MF $(@:.o=.d) -c $< -o $@.full
	$(BPFTOOL) gen object $@ $@.full

$(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(filter $(BUILD)/src/kernel/%,$(LIB_OBJECTS)): | $(SKELETONS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c $< -o $@

# The command and the unit tests link this one, since it keeps the inner symbols.
$(BUILD)/internal.a: $(LIB_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

# One object with only the API left global, so that no inner name clashes with a user's.
$(BUILD)/libebprof.a: $(LIB_OBJECTS)
	$(LD) -r $^ -o $(BUILD)/libebprof.o
	$(OBJCOPY) --localize-hidden $(BUILD)/libebprof.o
	rm -f $@
	$(AR) rcs $@ $(BUILD)/libebprof.o

$(BUILD)/libebprof.so: $(LIB_OBJECTS) src/api/libebprof.map
	$(CC) -shared $(ALL_LDFLAGS) -Wl,-soname,$(SONAME),--version-script=src/api/libebprof.map \
		$(LIB_OBJECTS) $(LIB_LIBS) -o $@
	ln -sf libebprof.so $(BUILD)/$(SONAME)

$(BUILD)/ebprof: $(CLI_OBJECTS) $(BUILD)/internal.a
	$(CC) $(ALL_LDFLAGS) $^ $(LIB_LIBS) $(CLI_LIBS) -o $@

clean:
	rm -rf $(BUILD)

include $(wildcard make/*.mk)
-include $(LIB_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d) $(SKELETONS:.skel.h=.bpf.d)
