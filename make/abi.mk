# make check-abi   compares the shared library with each release in tests/abi

.PHONY: check-abi
check-abi: $(BUILD)/libebprof.so
	scripts/check-abi $<
