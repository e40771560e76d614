# make bench                           every section
# make bench BENCH='--rounds 5 calls'  see bench/run --help

RELEASE_COMMIT := 202ef7b

$(BUILD)/release/build/ebprof:
	mkdir -p $(BUILD)/release
	git archive $(RELEASE_COMMIT) | tar -x -C $(BUILD)/release
	$(MAKE) -C $(BUILD)/release BUILD=build build/ebprof

.PHONY: bench
bench: all $(BUILD)/release/build/ebprof
	@EBPROF_BUILD=$(BUILD) bench/run $(BENCH)
