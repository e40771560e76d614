#include "analysis/traits.h"

#include <string.h>

#include "base/text.h"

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
    {TRAIT_LOADS_CODE | TRAIT_READS_RETURN, " dlopen dlmopen "},
    {TRAIT_READS_RETURN | TRAIT_OPAQUE,
     " dlsym dlvsym dl_iterate_phdr getcontext vfork __vfork clone __clone __clone3 mcount _mcount "
     "__fentry__ "},
    {TRAIT_SETJMP | TRAIT_READS_RETURN | TRAIT_OPAQUE, " setjmp _setjmp sigsetjmp __sigsetjmp "},
    {TRAIT_CANCELS | TRAIT_OPAQUE, " __libc_unwind_link_get __pthread_unwind_next "},
    // On one stack the kernel copes with these: it drops the records of the calls that they leave.
    {TRAIT_LONGJMP | TRAIT_OPAQUE, " longjmp _longjmp siglongjmp __longjmp_chk "},
    {TRAIT_ENDS_PROCESS | TRAIT_OPAQUE, " exit raise kill "},
    {TRAIT_ENDS_PROCESS,
     " abort _exit _Exit __stack_chk_fail __assert_fail __fortify_fail __chk_fail __libc_fatal "},
};

// These call nothing of the program's, never unwind, and are no cancellation points.
static const char harmless[] =
    " malloc calloc realloc reallocarray free cfree posix_memalign aligned_alloc memalign valloc "
    "pvalloc malloc_usable_size mallocx rallocx xallocx dallocx sdallocx nallocx _ZdlPv _ZdlPvm "
    "_ZdaPv _ZdaPvm memcpy memmove memset memcmp bcmp memchr memrchr mempcpy memmem strlen strnlen "
    "strcmp strncmp strcpy strncpy stpcpy strcat strncat strchr strrchr strchrnul strstr strspn "
    "strcspn strpbrk strcasecmp strncasecmp wcslen wmemcpy wmemset wmemcmp __memcpy_chk "
    "__memmove_chk __memset_chk __strcpy_chk __strncpy_chk __strcat_chk strtol strtoll strtoul "
    "strtoull strtod tolower toupper __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc "
    "__errno_location __tls_get_addr clock_gettime gettimeofday time getpid gettid sched_yield "
    "pthread_self pthread_getspecific pthread_mutex_lock pthread_mutex_trylock "
    "pthread_mutex_unlock pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock "
    "pthread_spin_lock pthread_spin_unlock mmap mmap64 munmap mremap ";

static const char system_libraries[] =
    " libc libm libmvec libdl librt libpthread libutil libresolv libnss_files "
    "libnss_dns" ARCH_LOADERS "libgcc_s libstdc++ libatomic libcrypto libssl libcrypt "
    "libgcrypt libgpg-error libjemalloc libtcmalloc libtcmalloc_minimal libsystemd libcap liblzma "
    "libzstd liblz4 libz ";

static bool has_word(const char *words, const char *word, size_t length) {
    if (!length || memchr(word, ' ', length))
        return false;
    const char *end = words + strlen(words);
    for (const char *at = words + 1; (at = memmem(at, (size_t)(end - at), word, length)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static const char *library_name(const struct object *object) {
    const struct object_facts *facts = object_facts(object);
    return facts->soname ? facts->soname : text_file_name(facts->path);
}

bool is_system_library(const struct object *object) {
    const char *name = library_name(object), *suffix = strstr(name, ".so");
    return suffix && has_word(system_libraries, name, (size_t)(suffix - name));
}

struct known_function known_function(const char *raw_name, const struct object *object) {
    size_t length = strlen(raw_name);
    for (size_t i = 0; i < COUNT_OF(hazards); i++) {
        if (!has_word(hazards[i].names, raw_name, length))
            continue;
        // A program's own function of such a name is examined as well.
        return (struct known_function){!object || is_system_library(object), hazards[i].traits};
    }
    bool known =
        object && is_system_library(object) &&
        (has_word(harmless, raw_name, length) || text_starts_with(library_name(object), "libm.so"));
    return (struct known_function){known, 0};
}
