#!/bin/sh
# Fills a folder with sources, and builds the program that they are about beside it.
set -eu
fixtures=$(cd "$(dirname "$0")/../fixtures" && pwd)
gcc -O2 -g -I"$fixtures" "$fixtures/sources/kinds.c" "$fixtures/sources/hidden.c" -o "$1.subject"

count=0
for source in 'item->size->rows' '(*item).grid[1][2]:hex' '*(*(arg2+8)+0x10):u32' 'ret.words[2]' \
    'query:str(length):shape' 'item->hidden->secret-1' 'pair.label:shape' 'arg16:auto' thread \
    "select \"a\" from t1 where b = -1.5e-3 and c = 'it''s'"; do
    count=$((count + 1))
    printf %s "$source" >"$1/source$count"
done
