/* Looking without profiling: what can be probed, and what this machine allows. */
#ifndef EBPROF_INSPECT_H
#define EBPROF_INSPECT_H

#include "common.h"

struct ebprof_list_options {
    size_t size;
    int pid;                        /**< A running process, or 0 with `path`. */
    const char *path;               /**< An ELF file. */
    struct ebprof_strings patterns; /**< As for -f; none for every function and USDT probe. */
    struct ebprof_strings excluded;
    struct ebprof_strings debug_files;
    bool debuginfod;
    bool names_only; /**< Skip source lines and costs. */
    EBPROF_END_OF_OPTIONS;
    bool signatures; /**< Read each function's from DWARF. */
    EBPROF_END_OF_OPTIONS;
};

enum ebprof_probe_cost {
    EBPROF_COST_UNKNOWN,
    EBPROF_COST_LOW,         /**< The entry is emulated, and as a rule so is the return. */
    EBPROF_COST_MEDIUM,      /**< The entry is emulated, and an exit is or may be stepped. */
    EBPROF_COST_HIGH,        /**< The entry is stepped. */
    EBPROF_COST_UNPROBEABLE, /**< `note` says why. */
};

/** A function, or a point in the code, whose size is 0. It and its strings last until the callback
 * returns. */
struct ebprof_listed {
    const char *name, *raw_name, *object;
    uint64_t address, size;
    const char *file; /**< NULL without line tables. */
    uint32_t line;
    enum ebprof_probe_cost cost;
    const char *note;      /**< May be NULL. */
    const char *signature; /**< NULL unless it was asked for, and DWARF has it. */
};

/** Returns false to end the listing. */
typedef bool ebprof_list_fn(const struct ebprof_listed *function, void *context);

/** Calls `callback` for each function that matches. A file needs no privilege. */
EBPROF_API int ebprof_list(const struct ebprof_list_options *options, ebprof_list_fn *callback,
                           void *context, struct ebprof_error *error);

enum ebprof_verdict {
    EBPROF_VERDICT_GOOD,
    EBPROF_VERDICT_LIMITED, /**< Profiling works, with less. */
    EBPROF_VERDICT_BROKEN,  /**< Profiling does not work. */
};

struct ebprof_finding {
    enum ebprof_verdict verdict;
    const char *subject, *detail;
    const char *remedy; /**< May be NULL. */
};

typedef void ebprof_finding_fn(const struct ebprof_finding *finding, void *context);

/** Tries each kernel feature on the calling process, and returns the worst verdict. */
EBPROF_API enum ebprof_verdict ebprof_doctor(ebprof_finding_fn *callback, void *context);

#endif
