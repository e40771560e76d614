# make fuzz-NAME [FUZZ_SECONDS=60]    builds tests/fuzz/NAME.c with libFuzzer, and runs it
#
# tests/fuzz/NAME-seeds.sh, if there is one, is run with a folder to fill with first inputs. What the
# fuzzer learns, and any input that fails, stay in $(BUILD)/fuzz.

FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_SECONDS ?= 60
FUZZ_VERBOSITY ?= 1
FUZZ_FLAGS ?= -timeout=10 -rss_limit_mb=2048 -verbosity=$(FUZZ_VERBOSITY) -print_final_stats=1

# Reached through fuzz-NAME, which builds the library with coverage and sanitizers.
$(FUZZERS:%=$(BUILD)/tests/fuzz/%): %: %.o $(BUILD)/tests/unit/support.a $(BUILD)/internal.a
	$(CC) $(ALL_LDFLAGS) -fsanitize=fuzzer $^ $(LIB_LIBS) -o $@

$(FUZZ_BUILD)/%-seeds: $(wildcard tests/fuzz/*-seeds.sh)
	rm -rf $@
	mkdir -p $@
	if [ -e tests/fuzz/$*-seeds.sh ]; then sh tests/fuzz/$*-seeds.sh $@ || { rm -r $@; exit 1; }; fi

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%: $(FUZZ_BUILD)/%-seeds
	$(MAKE) $(FUZZ_BUILD)/tests/fuzz/$* BUILD=$(FUZZ_BUILD) CC=$(CLANG) CFLAGS='-O1 -g' \
		SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	mkdir -p $(FUZZ_BUILD)/$*-corpus
	FUZZ_SUBJECT=$<.subject \
	$(FUZZ_BUILD)/tests/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(FUZZ_BUILD)/$*- \
		$(FUZZ_FLAGS) $(FUZZ_BUILD)/$*-corpus $<

-include $(FUZZERS:%=$(BUILD)/tests/fuzz/%.d)
