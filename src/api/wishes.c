#include "api/wishes.h"

#include <string.h>
#include <unistd.h>

#include "api/journal.h"
#include "api/targets.h"

enum { MAX_NAMED = 5 };

static bool is_mapped(const struct spaces *spaces, const struct pattern *pattern) {
    list_each (space, spaces) {
        if (pattern_unreadable_object(pattern, *space))
            return true;
        list_each (loaded, &(*space)->objects)
            if (pattern_fits_loaded(pattern, *space, loaded->object))
                return true;
    }
    return false;
}

static const char *first_unreadable(const struct spaces *spaces) {
    list_each (space, spaces)
        if ((*space)->unreadable.count)
            return (*space)->unreadable.items[0];
    return NULL;
}

static int open_file(struct ebprof *profiler, const struct pattern *pattern, struct spaces *spaces,
                     struct ebprof_error *error) {
    struct address_space *space = NULL;
    int status = space_of_file(profiler->pool, pattern->object, &space, error);
    if (status < 0)
        return status;
    if (!list_push(&profiler->deployment.awaited_files, space)) {
        space_free(space);
        return fail_memory(error);
    }
    struct catalog *catalog = &profiler->catalog;
    size_t first_row = catalog->rows.count;
    status = list_push(spaces, space)
                 ? catalog_search(catalog, space, space->objects.items[0].object, error)
                 : fail_memory(error);
    // Changing to hooks later would lose the calls under way.
    for (size_t i = first_row; i < catalog->rows.count; i++)
        catalog->rows.items[i]->no_uretprobe = "it was probed before it was loaded";
    return status;
}

int wishes_open_files(struct ebprof *profiler, struct ebprof_error *error) {
    // A command is held until its libraries have their probes, and then they can be cheaper ones.
    if (profiler->launch)
        return 0;
    struct spaces spaces;
    int status = targets_list_images(profiler, &spaces) ? 0 : fail_memory(error);
    list_each (selector, &profiler->request.selectors)
        list_each (pattern, &selector->patterns)
            if (status == 0 && pattern->object && strchr(pattern->object, '/') &&
                !is_mapped(&spaces, pattern) && access(pattern->object, F_OK) == 0)
                status = open_file(profiler, pattern, &spaces, error);
    list_free(&spaces);
    return status;
}

// Whether code that fits no file in particular may still come.
static bool expects_new_programs(const struct ebprof *profiler) {
    const struct ebprof_options *options = options_of(profiler);
    if (options->all || options->follow || options->cgroup || !targets_alive(profiler))
        return true;
    each_target (target, profiler)
        if (profiler->launch && target->analysis &&
            safety_process_traits(target->analysis)->may_get_code)
            return true;
    return false;
}

static int check_exclusions(const struct request *request, struct ebprof_error *error) {
    list_each (selector, &request->selectors) {
        bool all_matched = true;
        for (size_t i = 0; i < selector->patterns.count; i++)
            all_matched &= selector->matched[i];
        if (selector->patterns.count && all_matched && !selector->granted)
            return fail(error, -ENOENT,
                        "%s-x leaves out every function that matches '%s'; narrow -x",
                        selector->label, selector->patterns.items[0].text);
    }
    return 0;
}

static bool is_program(const struct spaces *spaces, const struct object *object) {
    list_each (space, spaces)
        if ((*space)->objects.count && (*space)->objects.items[0].object == object)
            return true;
    return false;
}

// Libraries export such names as `step` and `advance`, and the root is then the program's own.
static void prefer_own_root(struct catalog *catalog, const struct spaces *spaces) {
    bool has_own = false;
    list_each (row, &catalog->rows)
        has_own |= (*row)->is_root && is_program(spaces, (*row)->label.object);
    list_each (row, &catalog->rows)
        (*row)->is_root &= !has_own || is_program(spaces, (*row)->label.object);
}

// A command in which other names were found is no wrapper. What shapes the report must be there
// too, unless its library is named.
static bool may_wait(const struct ebprof *profiler, const struct selector *selector) {
    if (!profiler->launch || options_of(profiler)->follow || selector->purpose == PURPOSE_TIME ||
        selector->purpose == PURPOSE_MARK)
        return true;
    list_each (row, &profiler->catalog.rows)
        if ((*row)->label.kind == ROW_OF_FUNCTION && !is_system_library((*row)->label.object))
            return false;
    return true;
}

static int check_root(const struct ebprof *profiler, struct ebprof_error *error) {
    const char *root = catalog_root(&profiler->catalog);
    list_each (row, &profiler->catalog.rows)
        if ((*row)->is_root && strcmp((*row)->label.name, root) != 0)
            return fail(error, -EINVAL, "--root fits both %s and %s; name one of them in full",
                        root, (*row)->label.name);
    return 0;
}

// Before Go 1.17, and in its assembly, arguments lie on the stack at offsets that types decide.
static int check_operands(const struct ebprof *profiler, struct ebprof_error *error) {
    list_each (row, &profiler->catalog.rows) {
        const struct row_label *label = &(*row)->label;
        const struct object_facts *facts = label->object ? object_facts(label->object) : NULL;
        bool reads = label->by.source == FETCH_ARGUMENT || label->by.source == FETCH_RESULT ||
                     label->value.source != FETCH_NONE;
        if (reads && facts && facts->go && !facts->go_register_abi)
            return fail(
                error, -EINVAL,
                "the arguments and result of %s cannot be read: build it with Go 1.17 or later",
                label->name);
    }
    return 0;
}

int wishes_check(struct ebprof *profiler, struct ebprof_error *error) {
    struct spaces spaces;
    bool whole = targets_list_images(profiler, &spaces), patient = expects_new_programs(profiler);
    list_each (space, &profiler->deployment.awaited_files)
        whole = whole && list_push(&spaces, *space);
    int status = whole ? 0 : fail_memory(error);
    size_t awaited = 0;
    list_each (selector, &profiler->request.selectors) {
        for (size_t i = 0; status == 0 && i < selector->patterns.count; i++) {
            const struct pattern *pattern = &selector->patterns.items[i];
            if (selector->matched[i])
                continue;
            bool waits = pattern->object ? !is_mapped(&spaces, pattern)
                                         : patient && may_wait(profiler, selector);
            const char *unreadable = waits ? first_unreadable(&spaces) : NULL;
            if (unreadable)
                warn(profiler, "%s may be in a file that cannot be read: %s", pattern->text,
                     unreadable);
            struct ebprof_error miss = {0};
            bool is_close = false;
            if (waits && ++awaited > MAX_NAMED)
                continue;
            if (spaces.count && (!waits || !pattern->object))
                select_explain_miss(spaces.items, spaces.count, pattern, &is_close, &miss);
            // A wrapper lacks every name, which is worth a word only if one is close.
            if (waits)
                inform(profiler, "waiting for %s to be loaded%s%s", pattern->text,
                       is_close ? "; so far, " : "", is_close ? miss.message : "");
            else
                status = fail(error, -ENOENT, "%s%s", selector->label, miss.message);
        }
    }
    if (status == 0 && !patient)
        status = heap_profiler_explain_miss(profiler->heap, spaces.items, spaces.count, error);
    prefer_own_root(&profiler->catalog, &spaces);
    list_free(&spaces);
    if (status == 0 && !patient)
        status = check_exclusions(&profiler->request, error);
    if (status == 0)
        status = check_root(profiler, error);
    return status < 0 ? status : check_operands(profiler, error);
}

size_t wishes_pending(const struct ebprof *profiler, bool *globs) {
    size_t pending = 0;
    *globs = false;
    list_each (selector, &profiler->request.selectors) {
        for (size_t i = 0; i < selector->patterns.count; i++) {
            pending += !selector->matched[i];
            *globs |= !selector->matched[i] && selector->patterns.items[i].glob;
        }
    }
    return pending;
}

void wishes_warn_of_misses(struct ebprof *profiler) {
    struct spaces spaces;
    size_t missed = 0;
    struct ebprof_error miss = {0};
    bool has_images = targets_list_images(profiler, &spaces) && spaces.count;
    list_each (selector, &profiler->request.selectors) {
        for (size_t i = 0; i < selector->patterns.count; i++) {
            if (selector->matched[i] || ++missed > MAX_NAMED)
                continue;
            if (has_images)
                select_explain_miss(spaces.items, spaces.count, &selector->patterns.items[i], NULL,
                                    &miss);
            warn(profiler, "%s%s was never found%s%s", selector->label,
                 selector->patterns.items[i].text, has_images ? ": " : "", miss.message);
        }
    }
    if (missed && profiler->has_forked && !options_of(profiler)->follow)
        warn(profiler, "the target started other processes, which are profiled only with --follow");
    if (missed > MAX_NAMED)
        warn(profiler, "%zu more names were never found", missed - MAX_NAMED);
    if (has_images &&
        heap_profiler_explain_miss(profiler->heap, spaces.items, spaces.count, &miss) < 0)
        warn(profiler, "%s", miss.message);
    list_free(&spaces);
}
