#include "feature/heap/allocators_known.h"

#include <string.h>

#include "base/text.h"

// clang-format off
#define ALLOCATES(bytes, times) {.kind = HEAP_ALLOCATE, .size = (bytes), .count = (times)}
#define NEWS(bytes, times) {.kind = HEAP_NEW, .size = (bytes), .count = (times)}
#define COPIES(string, limit) \
    {.kind = HEAP_ALLOCATE, .size = (string), .count = (limit), .copies_string = 1}
#define REALLOCATES(block, bytes, times) \
    {.kind = HEAP_REALLOCATE, .pointer = (block), .size = (bytes), .count = (times)}
#define FREES(block) {.kind = HEAP_FREE, .pointer = (block)}
// clang-format on

const struct named_role c_functions[] = {
    {"malloc", ALLOCATES(1, 0)},
    {"free", FREES(1)},
    {"calloc", ALLOCATES(2, 1)},
    {"realloc", REALLOCATES(1, 2, 0)},
    {"reallocarray", REALLOCATES(1, 3, 2)},
    {"posix_memalign", {.kind = HEAP_ALLOCATE_INTO, .pointer = 1, .size = 3}},
    {"aligned_alloc", ALLOCATES(2, 0)},
    {"memalign", ALLOCATES(2, 0)},
    {"valloc", ALLOCATES(1, 0)},
    {"pvalloc", ALLOCATES(1, 0)},
    {"free_sized", FREES(1)},
    {"free_aligned_sized", FREES(1)},
    {"mallocx", ALLOCATES(1, 0)},
    {"rallocx", REALLOCATES(1, 2, 0)},
    {"xallocx", {.kind = HEAP_RESIZE, .pointer = 1, .size = 2}},
    {"dallocx", FREES(1)},
    {"sdallocx", FREES(1)},
    {0},
};

const struct named_role mapping_functions[] = {
    {"mmap", {.kind = HEAP_MAP, .size = 2}},
    {"mmap64", {.kind = HEAP_MAP, .size = 2}},
    {"munmap", {.kind = HEAP_UNMAP, .pointer = 1, .size = 2}},
    {"mremap", {.kind = HEAP_REMAP, .pointer = 1, .size = 3}},
    {0},
};

static const struct named_role mimalloc_functions[] = {
    {"zalloc", ALLOCATES(1, 0)},
    {"malloc_small", ALLOCATES(1, 0)},
    {"zalloc_small", ALLOCATES(1, 0)},
    {"malloc_aligned", ALLOCATES(1, 0)},
    {"malloc_aligned_at", ALLOCATES(1, 0)},
    {"zalloc_aligned", ALLOCATES(1, 0)},
    {"zalloc_aligned_at", ALLOCATES(1, 0)},
    {"mallocn", ALLOCATES(2, 1)},
    {"calloc_aligned", ALLOCATES(2, 1)},
    {"calloc_aligned_at", ALLOCATES(2, 1)},
    {"realloc_aligned", REALLOCATES(1, 2, 0)},
    {"realloc_aligned_at", REALLOCATES(1, 2, 0)},
    {"rezalloc", REALLOCATES(1, 2, 0)},
    {"rezalloc_aligned", REALLOCATES(1, 2, 0)},
    {"rezalloc_aligned_at", REALLOCATES(1, 2, 0)},
    {"reallocn", REALLOCATES(1, 3, 2)},
    {"recalloc", REALLOCATES(1, 3, 2)},
    {"recalloc_aligned", REALLOCATES(1, 3, 2)},
    {"recalloc_aligned_at", REALLOCATES(1, 3, 2)},
    {"reallocf", {.kind = HEAP_REALLOCATE, .pointer = 1, .size = 2, .frees_if_failed = 1}},
    {"strdup", COPIES(1, 0)},
    {"strndup", COPIES(1, 2)},
    {"heap_malloc", ALLOCATES(2, 0)},
    {"heap_zalloc", ALLOCATES(2, 0)},
    {"heap_malloc_small", ALLOCATES(2, 0)},
    {"heap_zalloc_small", ALLOCATES(2, 0)},
    {"heap_malloc_aligned", ALLOCATES(2, 0)},
    {"heap_malloc_aligned_at", ALLOCATES(2, 0)},
    {"heap_zalloc_aligned", ALLOCATES(2, 0)},
    {"heap_zalloc_aligned_at", ALLOCATES(2, 0)},
    {"heap_calloc", ALLOCATES(3, 2)},
    {"heap_mallocn", ALLOCATES(3, 2)},
    {"heap_calloc_aligned", ALLOCATES(3, 2)},
    {"heap_calloc_aligned_at", ALLOCATES(3, 2)},
    {"heap_realloc", REALLOCATES(2, 3, 0)},
    {"heap_realloc_aligned", REALLOCATES(2, 3, 0)},
    {"heap_realloc_aligned_at", REALLOCATES(2, 3, 0)},
    {"heap_rezalloc", REALLOCATES(2, 3, 0)},
    {"heap_rezalloc_aligned", REALLOCATES(2, 3, 0)},
    {"heap_rezalloc_aligned_at", REALLOCATES(2, 3, 0)},
    {"heap_reallocn", REALLOCATES(2, 4, 3)},
    {"heap_recalloc", REALLOCATES(2, 4, 3)},
    {"heap_recalloc_aligned", REALLOCATES(2, 4, 3)},
    {"heap_recalloc_aligned_at", REALLOCATES(2, 4, 3)},
    {"heap_reallocf", {.kind = HEAP_REALLOCATE, .pointer = 2, .size = 3, .frees_if_failed = 1}},
    {"heap_strdup", COPIES(2, 0)},
    {"heap_strndup", COPIES(2, 3)},
    {"mbsdup", COPIES(1, 0)},
    {"aligned_recalloc", REALLOCATES(1, 3, 2)},
    {"aligned_offset_recalloc", REALLOCATES(1, 3, 2)},
    {"reallocarr", {.kind = HEAP_REALLOCATE, .pointer = 1, .count = 2, .size = 3, .indirect = 1}},
    {"expand", {.kind = HEAP_RESIZE, .pointer = 1, .size = 2}},
    {"_expand", {.kind = HEAP_RESIZE, .pointer = 1, .size = 2}},
    {"cfree", FREES(1)},
    {"free_size", FREES(1)},
    {"free_size_aligned", FREES(1)},
    {"free_aligned", FREES(1)},
    {"new", NEWS(1, 0)},
    {"new_aligned", NEWS(1, 0)},
    {"new_nothrow", NEWS(1, 0)},
    {"new_aligned_nothrow", NEWS(1, 0)},
    {"new_n", NEWS(2, 1)},
    {"heap_alloc_new", NEWS(2, 0)},
    {"heap_alloc_new_n", NEWS(3, 2)},
    {"new_realloc", REALLOCATES(1, 2, 0)},
    {"new_reallocn", REALLOCATES(1, 3, 2)},
    {"heap_destroy", {.kind = HEAP_FREE_ALL}},
    {0},
};

// What it puts in place of the C library's.
static const struct named_role mimalloc_overrides[] = {
    {"strdup", COPIES(1, 0)},
    {"strndup", COPIES(1, 2)},
    {"reallocf", {.kind = HEAP_REALLOCATE, .pointer = 1, .size = 2, .frees_if_failed = 1}},
    {"reallocarr", {.kind = HEAP_REALLOCATE, .pointer = 1, .count = 2, .size = 3, .indirect = 1}},
    {"cfree", FREES(1)},
    {"vfree", FREES(1)},
    {"_aligned_malloc", ALLOCATES(2, 0)},
    {0},
};

static const struct named_role tcmalloc_functions[] = {
    {"malloc_skip_new_handler", ALLOCATES(1, 0)},
    {"cfree", FREES(1)},
    {"new", NEWS(1, 0)},
    {"new_nothrow", NEWS(1, 0)},
    {"new_aligned", NEWS(1, 0)},
    {"new_aligned_nothrow", NEWS(1, 0)},
    {"newarray", NEWS(1, 0)},
    {"newarray_nothrow", NEWS(1, 0)},
    {"newarray_aligned", NEWS(1, 0)},
    {"newarray_aligned_nothrow", NEWS(1, 0)},
    {"delete", FREES(1)},
    {"delete_sized", FREES(1)},
    {"delete_nothrow", FREES(1)},
    {"delete_aligned", FREES(1)},
    {"delete_sized_aligned", FREES(1)},
    {"delete_aligned_nothrow", FREES(1)},
    {"deletearray", FREES(1)},
    {"deletearray_sized", FREES(1)},
    {"deletearray_nothrow", FREES(1)},
    {"deletearray_aligned", FREES(1)},
    {"deletearray_sized_aligned", FREES(1)},
    {"deletearray_aligned_nothrow", FREES(1)},
    {0},
};

static const struct named_role tbb_functions[] = {
    {"aligned_malloc", ALLOCATES(1, 0)},
    {"aligned_realloc", REALLOCATES(1, 2, 0)},
    {"aligned_free", FREES(1)},
    {0},
};

static const struct named_role tbb_unprefixed[] = {
    {"__TBB_malloc_safer_free", FREES(1)},
    {"__TBB_malloc_safer_realloc", REALLOCATES(1, 2, 0)},
    {"__TBB_malloc_safer_aligned_realloc", REALLOCATES(1, 2, 0)},
    {"_ZN3rml11pool_mallocEPNS_10MemoryPoolEm", ALLOCATES(2, 0)},
    {"_ZN3rml19pool_aligned_mallocEPNS_10MemoryPoolEmm", ALLOCATES(2, 0)},
    {"_ZN3rml12pool_reallocEPNS_10MemoryPoolEPvm", REALLOCATES(2, 3, 0)},
    {"_ZN3rml20pool_aligned_reallocEPNS_10MemoryPoolEPvmm", REALLOCATES(2, 3, 0)},
    {"_ZN3rml9pool_freeEPNS_10MemoryPoolEPv", FREES(2)},
    {"_ZN3rml10pool_resetEPNS_10MemoryPoolE", {.kind = HEAP_FREE_ALL}},
    {"_ZN3rml12pool_destroyEPNS_10MemoryPoolE", {.kind = HEAP_FREE_ALL}},
    {0},
};

static const struct named_role rpmalloc_functions[] = {
    {"zalloc", ALLOCATES(1, 0)},
    {"aligned_zalloc", ALLOCATES(2, 0)},
    {"aligned_calloc", ALLOCATES(3, 2)},
    {"aligned_realloc", REALLOCATES(1, 3, 0)},
    {0},
};

// A linker keeps only the functions that are called.
static const char *const mimalloc_signs[] = {
    "malloc", "zalloc", "calloc", "malloc_aligned", "zalloc_aligned", "heap_malloc", NULL};
static const char *const tbb_signs[] = {"malloc", "aligned_malloc", NULL};

const struct family families[] = {
    {.prefix = "je_", HEAP_JEMALLOC},
    {.prefix = "_rjem_", HEAP_JEMALLOC},
    {.prefix = "je_arrow_", HEAP_JEMALLOC},
    {.prefix = "duckdb_je_", HEAP_JEMALLOC},
    {.prefix = "tc_", HEAP_TCMALLOC, .own = tcmalloc_functions},
    {.prefix = "mi_", HEAP_MIMALLOC, mimalloc_signs, mimalloc_functions, mimalloc_overrides},
    {.prefix = "scalable_", HEAP_TBB, tbb_signs, tbb_functions, tbb_unprefixed},
    {.prefix = "rp", HEAP_OTHER_MALLOC, .own = rpmalloc_functions},
    {.prefix = "sn_", HEAP_OTHER_MALLOC}, // snmalloc
    {.prefix = "dl", HEAP_OTHER_MALLOC},  // dlmalloc
    {.prefix = "scudo_", HEAP_OTHER_MALLOC},
    {0},
};

static bool is_in(const struct named_role *table, const char *name) {
    for (; table && table->name; table++)
        if (strcmp(table->name, name) == 0)
            return true;
    return false;
}

bool is_known_allocator_function(const char *raw_name) {
    for (const struct family *family = families; family->prefix; family++) {
        if (!text_starts_with(raw_name, family->prefix))
            continue;
        const char *name = raw_name + strlen(family->prefix);
        if (is_in(c_functions, name) || is_in(family->own, name))
            return true;
    }
    return is_in(c_functions, raw_name);
}
