# make schema   writes a row's keys in docs/report.schema.json; `make lint` checks that it was run

$(BUILD)/tests/tools/row_schema: %: %.o $(BUILD)/src/model/layout.o
	$(CC) $(ALL_LDFLAGS) $^ -o $@

$(BUILD)/report.schema.json: $(BUILD)/tests/tools/row_schema docs/report.schema.json
	$< <docs/report.schema.json >$@

.PHONY: schema lint-schema
schema: $(BUILD)/report.schema.json
	cp $< docs/report.schema.json

lint: lint-schema
lint-schema: $(BUILD)/report.schema.json
	@diff -u docs/report.schema.json $< || { echo "the schema is out of date: make schema"; false; }

-include $(BUILD)/tests/tools/row_schema.d
