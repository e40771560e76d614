#include "analysis/traits.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "binary/linking.h"
#include "binary/symbols.h"

const char *const longjmps[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", NULL};

// Lists of words, with a space on each side of each.
static const struct {
    unsigned traits;
    const char *names;
} hazards[] = {
    {TRAIT_UNWINDS, " __cxa_throw __cxa_rethrow _Unwind_RaiseException _Unwind_Resume "
                    "_Unwind_Resume_or_Rethrow _Unwind_ForcedUnwind pthread_exit thrd_exit "
                    "objc_exception_throw "},
    {TRAIT_WALKS_STACK | TRAIT_READS_RETURN,
     " backtrace __backtrace _Unwind_Backtrace unw_backtrace unw_getcontext "
     "backtrace_full backtrace_simple" ARCH_STACK_WALKERS},
    {TRAIT_SWITCHES | TRAIT_READS_RETURN,
     " swapcontext setcontext jump_fcontext ontop_fcontext ASYNC_start_job ASYNC_pause_job "},
    {TRAIT_READS_RETURN | TRAIT_INDIRECT,
     " dlopen dlmopen dlsym dlvsym dl_iterate_phdr getcontext vfork __vfork clone __clone __clone3 "
     "mcount _mcount __fentry__ "},
    {TRAIT_SETJMP | TRAIT_READS_RETURN, " setjmp _setjmp sigsetjmp __sigsetjmp "},
    {TRAIT_LONGJMP, " longjmp _longjmp siglongjmp __longjmp_chk "},
    {TRAIT_ENDS_PROCESS | TRAIT_INDIRECT, " exit raise kill "},
    {TRAIT_ENDS_PROCESS, " abort _exit _Exit "},
    // Checks that have failed, which any function may have.
    {0, " __stack_chk_fail __assert_fail __fortify_fail __chk_fail __libc_fatal "},
    // The first call of glibc's malloc reaches these. By their code they would seem to go anywhere:
    // to
    // an unwinder that is loaded on demand, to the kernel's vDSO, or to a callback that they are
    // handed.
    {TRAIT_CANCELS, " getrandom "},
    {0, " clock_gettime __tunable_get_val "},
};

// musl's allocator has no hooks and no cancellation point. Its code cannot show that, since the
// library comes with neither symbols nor unwind tables to bound its inner functions.
static const char musl_allocator[] = " malloc calloc realloc reallocarray free posix_memalign "
                                     "aligned_alloc memalign valloc mmap munmap mremap ";

static bool has_word(const char *words, const char *word, size_t length) {
    if (!length || memchr(word, ' ', length))
        return false;
    const char *end = words + strlen(words);
    for (const char *at = words + 1; (at = memmem(at, (size_t)(end - at), word, length)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

bool is_library_among(const struct object *object, const char *names) {
    const struct object_facts *facts = object_facts(object);
    const char *name = facts->soname ?: text_file_name(facts->path), *suffix = strstr(name, ".so");
    return suffix && has_word(names, name, (size_t)(suffix - name));
}

bool is_called_without_frame(struct object *object, elf_address address) {
    const struct symbol *symbol =
        object_facts(object)->go ? object_symbol_at(object, address) : NULL;
    return symbol && has_word(ARCH_FRAMELESS_CALLEES, symbol->raw_name, strlen(symbol->raw_name));
}

bool is_c_library(const struct object *object) {
    return is_library_among(object, " libc libm libmvec libdl librt libpthread libutil libresolv "
                                    "libnss_files libnss_dns" ARCH_LOADERS);
}

struct known_function known_function(const char *raw_name, struct object *object) {
    for (size_t i = 0; i < COUNT_OF(hazards); i++)
        if (has_word(hazards[i].names, raw_name, strlen(raw_name)))
            return (struct known_function){object && is_c_library(object), hazards[i].traits};
    bool is_musls = object && has_word(musl_allocator, raw_name, strlen(raw_name)) &&
                    is_c_library(object) && object_symbol_named(object, "__dls3");
    return (struct known_function){is_musls, 0};
}

static bool is_static(struct object *object) {
    return !object_needed(object).count && !object_facts(object)->soname;
}

bool object_uses_any(struct object *object, const char *const *names) {
    for (; *names; names++)
        if (object_imports(object, *names) ||
            (is_static(object) && object_symbol_named(object, *names)))
            return true;
    return false;
}

bool hides_what_it_uses(struct object *object) {
    return is_static(object) && !object_symbol_named(object, "main");
}
