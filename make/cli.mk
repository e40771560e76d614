# The command line's parsers are not in the library, so their unit test links them itself.
# The archive is named again after them, since they use it.
CLI_PARSERS := $(patsubst %,$(BUILD)/src/cli/%.o,message option_value options quantity request)
$(BUILD)/tests/unit/test_arguments: $(CLI_PARSERS)
$(BUILD)/tests/unit/test_arguments: private LIB_LIBS := $(BUILD)/internal.a $(LIB_LIBS)
