# make sanitized-unit-test   the unit tests under ASan and UBSan
# make sanitized-e2e-test    the same for some end-to-end tests; TESTS='name ...' picks others

# Between them they use every feature and format. All the tests would take too long for CI.
SANITIZED_TESTS := test_formats test_control.Pauses test_control.Budget test_metrics \
	test_processes.LateCode test_questions test_heap.Totals test_heap.LimitsAndLog \
	test_hot. test_engine.ShortOfDescriptors

# The sanitizers' usual exit status, 1, is one that tests expect of ebprof.
SANITIZED_MAKE = ASAN_OPTIONS=exitcode=86 UBSAN_OPTIONS=exitcode=86 \
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' \
	SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'

.PHONY: sanitized-unit-test sanitized-e2e-test
sanitized-unit-test:
	+$(SANITIZED_MAKE) unit-test

sanitized-e2e-test:
	+$(SANITIZED_MAKE) e2e-test TESTS='$(or $(TESTS),$(SANITIZED_TESTS))'
