#include <stdio.h>
#include <string.h>

#include "arch/usdt_operands.h"
#include "base/counter.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/lines.h"
#include "binary/variables.h"
#include "inspect/inspect.h"
#include "plan/cost.h"
#include "select/select.h"

enum { SIGNATURE_SIZE = 2048 };

struct listing {
    const struct ebprof_list_options *options;
    ebprof_list_fn *callback;
    void *context;
    struct patterns patterns, excluded;
    struct object_pool *pool;
    struct address_space *space;
    bool *matched;
    bool ended;
    struct signature *signature; // Room for one, if they are wanted.
};

static int by_name(const void *left, const void *right) {
    const struct selected *a = left, *b = right;
    return ORDER_OF(a->point.kind, b->point.kind) ?: ORDER_OF(a->point.line, b->point.line) ?: strcmp(a->name, b->name) ?: ORDER_OF(a->location.address, b->location.address);
}

static void add_details(const struct listing *listing, const struct loaded_object *loaded,
                        const struct selected *selected, struct ebprof_listed *listed) {
    struct code_location location = selected->location;
    struct source_line source = object_line_at(location.object, location.address);
    listed->file = source.file;
    listed->line = selected->point.line ?: source.line;
    if (selected->skipped) {
        listed->cost = listing->options->pid || selected->point.kind ? EBPROF_COST_UNPROBEABLE
                                                                     : EBPROF_COST_UNKNOWN;
    } else if (!loaded->probeable) {
        listed->cost = EBPROF_COST_UNPROBEABLE;
        listed->note = "its code is mapped shared or writable, where the kernel places no probe";
    } else if (selected->point.kind) {
        listed->cost = point_quick_cost(location, selected->point.kind, &listed->note);
    } else {
        listed->cost = function_quick_cost(location.object, location.address, &listed->note);
    }
}

// Such as "arg1:u64, arg2:i32; has a semaphore".
static void describe_usdt(struct code_location location, char *text, size_t size) {
    const struct usdt_probe *probe = object_usdt_at(location.object, location.address);
    struct fetch_operand operands[MAX_OPERANDS];
    size_t count = usdt_operands_of(location.object, probe, operands), used = 0;
    for (size_t i = 0; i < count; i++) {
        struct short_text type =
            short_format(":%c%u", operands[i].is_signed ? 'i' : 'u', 8 * operands[i].bytes);
        used += (size_t)snprintf(text + used, size - used, "%sarg%zu%s", i ? ", " : "", i + 1,
                                 operands[i].unreadable ? " (unreadable)" : type.text);
    }
    snprintf(text + used, size - used, "%s%s", count ? "" : "no arguments",
             probe->semaphore ? "; has a semaphore" : "");
}

static bool report(const struct listing *listing, const struct loaded_object *loaded,
                   const struct selected *selected) {
    struct code_location location = selected->location;
    const struct symbol *symbol = object_symbol_at(location.object, location.address);
    const struct extent *extent = object_extent_at(location.object, location.address);
    char signature[SIGNATURE_SIZE];
    struct ebprof_listed listed = {.name = selected->name,
                                   .raw_name =
                                       selected->raw_name ? selected->raw_name : selected->name,
                                   .object = object_facts(location.object)->path,
                                   .address = location.address,
                                   .note = selected->skipped};
    if (selected->point.kind)
        listed.size = 0;
    else if (symbol && symbol->address == location.address && symbol->size > 0)
        listed.size = symbol->size;
    else if (extent)
        listed.size = extent->end - location.address;
    if (!listing->options->names_only)
        add_details(listing, loaded, selected, &listed);
    if (listing->signature && !selected->point.kind &&
        object_signature(location.object, location.address, listing->signature)) {
        signature_spell(listing->signature, signature, sizeof signature);
        listed.signature = signature;
    }
    char arguments[32 * (MAX_OPERANDS + 1)];
    if (!listing->options->names_only && !listed.note && selected->point.kind == POINT_USDT) {
        describe_usdt(location, arguments, sizeof arguments);
        listed.note = arguments;
    }
    return listing->callback(&listed, listing->context);
}

static int list_object(struct listing *listing, const struct loaded_object *loaded,
                       struct ebprof_error *error) {
    struct selection selection = {0};
    int result = select_for_listing(listing->space, loaded->object, &listing->patterns,
                                    &listing->excluded, listing->matched, &selection, error);
    list_sort(&selection, by_name);
    list_each (selected, &selection) {
        // A constructor, for one, has two symbols that read alike, and a USDT probe may have
        // several places.
        bool repeat = selected > selection.items &&
                      strcmp(selected[-1].name, selected->name) == 0 &&
                      (selected->point.kind || by_name(selected - 1, selected) == 0);
        if (result == 0 && !listing->ended && !repeat)
            listing->ended = !report(listing, loaded, selected);
    }
    selection_free(&selection);
    object_trim(loaded->object);
    return result;
}

static int parse_all(struct ebprof_strings arguments, struct patterns *patterns,
                     struct ebprof_error *error) {
    int result = 0;
    list_each (argument, &arguments)
        if (result == 0)
            result = patterns_parse(*argument, patterns, error);
    return result;
}

static int prepare(struct listing *listing, struct ebprof_error *error) {
    const struct ebprof_list_options *options = listing->options;
    int result = options->patterns.count ? parse_all(options->patterns, &listing->patterns, error)
                                         : patterns_parse("*,usdt:*", &listing->patterns, error);
    if (result < 0 || (result = parse_all(options->excluded, &listing->excluded, error)) < 0)
        return result;
    if (options->debuginfod && (result = debuginfod_check(error)) < 0)
        return result;
    listing->matched = calloc(listing->patterns.count + 1, sizeof *listing->matched);
    listing->pool = object_pool_new(options->debug_files, options->debuginfod);
    listing->signature = options->signatures ? malloc(sizeof *listing->signature) : NULL;
    if (!listing->matched || !listing->pool || (options->signatures && !listing->signature))
        return fail_memory(error);
    result = options->path ? space_of_file(listing->pool, options->path, &listing->space, error)
                           : space_read(listing->pool, options->pid, &listing->space, error);
    return result < 0 ? result : object_pool_check_debug_files(listing->pool, error);
}

// What did match has been listed by now.
static int check_matches(const struct listing *listing, struct ebprof_error *error) {
    const struct address_space *space = listing->space;
    // With no pattern, functions or USDT probes will do.
    if (!listing->options->patterns.count && (listing->matched[0] || listing->matched[1]))
        return 0;
    for (size_t i = 0; i < listing->patterns.count; i++)
        if (!listing->matched[i])
            return select_explain_miss(&space, 1, &listing->patterns.items[i], NULL, error);
    return 0;
}

int inspect_list(const struct ebprof_list_options *options, ebprof_list_fn *callback, void *context,
                 struct ebprof_error *error) {
    struct listing listing = {.options = options, .callback = callback, .context = context};
    if (!options->path == !options->pid)
        return fail_usage(error, "give either a process or a file to list");
    int result = prepare(&listing, error);
    for (size_t i = 0; result == 0 && !listing.ended && i < listing.space->objects.count; i++)
        result = list_object(&listing, &listing.space->objects.items[i], error);
    if (result == 0 && !listing.ended)
        result = check_matches(&listing, error);
    space_free(listing.space);
    object_pool_free(listing.pool);
    free(listing.matched);
    free(listing.signature);
    patterns_free(&listing.patterns);
    patterns_free(&listing.excluded);
    return result;
}
