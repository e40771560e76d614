// Finds the parameters of the Python function that a thread is entering.
#ifndef EBPROF_BPF_FEATURE_PYTHON_PARAMETERS_H
#define EBPROF_BPF_FEATURE_PYTHON_PARAMETERS_H

#include "bpf/feature/python/names.h"

enum {
    CODE_HAS_VARARGS = 1 << 2,
    CODE_HAS_KEYWORDS = 1 << 3,
    MAX_PARAMETERS = 256,
    STR_STATE = 32
};

INLINE __u32 parameter_count(const struct thread *thread, const struct python_layout *layout) {
    __u32 flags = code_member(thread, layout->code_flags);
    return ((__u32)code_member(thread, layout->code_arguments) +
            (__u32)code_member(thread, layout->code_keyword_arguments) +
            !!(flags & CODE_HAS_VARARGS) + !!(flags & CODE_HAS_KEYWORDS)) %
           MAX_PARAMETERS;
}

struct parameter_search {
    struct python_scratch *scratch;
    const struct python_process *python;
    __u64 items, wanted;
};

INLINE struct parameter_search search_of_names(const struct thread *thread,
                                               const struct python_process *python,
                                               struct python_scratch *scratch) {
    __u64 names = code_member(thread, python->layout.code_local_names);
    return (struct parameter_search){scratch, python, names + python->layout.tuple_items, 0};
}

// Each call pays for this, and a name in ASCII needs no encoding.
INLINE void read_parameter_name(const struct parameter_search *search, __u32 index, void *name,
                                __u32 size) {
    __u64 str = paged_word(search->items + 8ULL * index);
    if ((user_word(str + STR_STATE) & STR_ASCII) &&
        bpf_probe_read_user_str(name, size, (void *)(str + search->python->layout.ascii_text)) > 0)
        return;
    python_read_utf8(&search->scratch->reader, search->python, str, false);
    bpf_probe_read_kernel_str(name, size, search->scratch->reader.text);
}

static long name_step(__u32 index, struct parameter_search *search) {
    struct python_scratch *scratch = search->scratch;
    for (int i = 0; i < PYTHON_PARAMETER_WORDS; i++)
        scratch->parameter[i] = 0;
    read_parameter_name(search, index, scratch->parameter, sizeof scratch->parameter);
    if (python_parameter_hash(scratch->parameter) != search->wanted)
        return GO_ON;
    scratch->at = index;
    return STOP;
}

// Returns whether there is such a parameter, and leaves its place in the scratch's `at`.
INLINE bool find_parameter(struct parameter_search *search, __u32 count, __u32 start,
                           __u32 parameter) {
    struct python_scratch *scratch = search->scratch;
    search->wanted = parameter;
    scratch->at = start == PYTHON_BY_NAME ? count : parameter;
    if (start == PYTHON_BY_NAME)
        repeat(count, name_step, search);
    return scratch->at < count;
}

static long listing_step(__u32 index, struct parameter_search *search) {
    __u64 place = index;
    barrier_var(place);
    if (place >= PYTHON_LISTED_PARAMETERS)
        return STOP;
    read_parameter_name(search, index, search->scratch->function.parameters[place],
                        PYTHON_LISTED_NAME_BYTES);
    return GO_ON;
}

// Notes in the scratch which of the function's sources are no parameter of it, and what is.
SHARED int python_check_sources(const struct thread *thread, const struct python_process *python,
                                struct python_scratch *scratch) {
    if (!settings.python || !settings.fetch_args || !thread || !python || !scratch)
        return 0;
    struct python_announcement *function = &scratch->function;
    struct parameter_search search = search_of_names(thread, python, scratch);
    function->parameter_count = parameter_count(thread, &python->layout);
    function->missing_sources = 0;
    for (int use = FETCH_FOR_BY; use <= FETCH_FOR_VALUE; use++) {
        struct python_source source = function->meaning.sources[use];
        if (python_is_parameter(source) &&
            !find_parameter(&search, function->parameter_count, source.start, source.parameter))
            function->missing_sources |= 1 << use;
    }
    if (function->missing_sources)
        repeat(function->parameter_count, listing_step, &search);
    return 0;
}

#endif
