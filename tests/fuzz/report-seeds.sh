#!/bin/sh
# Fills a folder with first inputs for the report fuzzer.
set -eu
cp "$(dirname "$0")"/../reports/*.json "$1"
echo '{"format":"ebprof-report","version":1,"duration_ns":1,"lost":{},"functions":[]}' >"$1/least"
iconv -t UTF-16 "$1/least" >"$1/utf-16"
stack='"stack":[{"function":"schedule","object":"[kernel]"},{"function":"f","file":"f.c","line":3}]'
times='{"count":2,"sum":9,"min":1,"max":8,"buckets":[[1,1],[8,1]]}'
cat >"$1/causes" <<END
{"format":"ebprof-report","version":1,"duration_ns":9,"lost":{},"has_samples":true,"sample_hz":499,
"functions":[{"name":"f","calls":2,"slow_calls":1,"total_ns":9,"self_ns":9,"histogram":$times,
"causes":{"cpu":2,"lock":7}}],
"samples":[{"function":"f","cause":"cpu","ns":2,$stack},{"function":null,"cause":"io","ns":7,$stack}],
"slow_calls":[{"function":0,"duration_ns":8,"causes":{"cpu":1,"lock":7},
"waits":[{"cause":"lock","ns":7,$stack,"waker":{"pid":1,"tid":2,"thread_name":"t",$stack}}]}]}
END
