#!/bin/sh
# Fills a folder with small ELF files of many kinds, and with mangled names.
set -eu
fixtures=$(cd "$(dirname "$0")/../fixtures/binary" && pwd)
cd "$1"

small='-O2 -w -Wl,-z,noseparate-code,-z,max-page-size=4096'
# shellcheck disable=SC2086
{
    gcc $small -g "$fixtures/layout.c" -o dwarf5
    gcc $small -gdwarf-4 -gz -no-pie -fcf-protection "$fixtures/layout.c" -o dwarf4
    clang $small -g -fuse-ld=lld "$fixtures/layout.c" -o clang
    gcc $small -rdynamic -Wl,-z,pack-relative-relocs "$fixtures/layout.c" -o packed
    gcc $small -nostdlib -static -Wl,-e,twice_new "$fixtures/versions.c" -o static
    gcc $small -I"$fixtures/.." "$fixtures/../points/probes.c" -o usdt
    gcc $small -I"$fixtures/.." -s "$fixtures/../points/guarded.c" -o semaphores
    gcc $small -I"$fixtures/.." -g "$fixtures/../points/lines.c" -o lines
    gcc $small -shared -s "$fixtures/go_table.s" -o go
    sources="-I$fixtures/.. $fixtures/../sources/kinds.c $fixtures/../sources/hidden.c"
    gcc $small -g $sources -o types
    clang $small -gdwarf-4 $sources -o types-clang
    g++ $small -g -fdebug-types-section "$fixtures/../sources/bases.cc" -o bases
}

cp packed sectionless
dd if=/dev/zero of=sectionless bs=1 seek=40 count=8 conv=notrunc status=none

objcopy --dump-section .debug_str=ended dwarf5 unterminated
tr '\0' x <ended >endless
objcopy --update-section .debug_str=endless unterminated
rm ended endless

objcopy --only-keep-debug packed symbols
xz -0 symbols
objcopy --strip-all --add-section .gnu_debugdata=symbols.xz --add-gnu-debuglink=dwarf5 packed mini
rm symbols.xz

count=0
# shellcheck disable=SC2016
for name in _ZN2ns6Parser5parseB5cxx11ERKSt6vectorIiSaIiEE.isra.0.cold _Z1fIJidEEvDpT_ \
    '_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE.llvm.12' \
    _RINvNtCs1234_4core3ptr4dropFG_RL0_hEuEB4_; do
    count=$((count + 1))
    printf %s "$name" >"name$count"
done
