// Compiles each function's sources. One that fits no function at the start is an error; where it
// fits only some, the others get a warning.
#include <string.h>

#include "base/error.h"
#include "session/catalog_state.h"

enum { MAX_NAMED = 5 };

// What has become of a rule.
struct rule_outcome {
    const struct fetch_rule *rule;
    size_t read, unread, told;
    struct ebprof_error failure; // The one that says most.
    LIST(char *) untold;
    UT_hash_handle hh;
};

struct binding {
    const struct fetch_rule *rule; // NULL if that use has none.
    struct fetch_format *format;   // Its row's; may be NULL.
};

static bool is_for_number(enum fetch_use use) {
    return use >= FETCH_FOR_SPANS ? (use - FETCH_FOR_SPANS) % 2
                                  : use != FETCH_FOR_BY && use != FETCH_FOR_LABEL;
}

static struct binding binding_of(const struct catalog *catalog,
                                 const struct catalog_function *function, enum fetch_use use) {
    struct catalog_row *row = catalog->rows.items[function->spec.row];
    bool is_value = is_for_number(use);
    if (use >= FETCH_FOR_LABEL && use < FETCH_FOR_SPANS)
        return (struct binding){function->allocator_rules[use - FETCH_FOR_LABEL],
                                is_value ? NULL
                                         : &catalog->rows.items[function->spec.heap_row]->label.by};
    if (use >= FETCH_FOR_SPANS) {
        size_t span = (use - FETCH_FOR_SPANS) / 2;
        if (!(row->spans_begun >> span & 1))
            return (struct binding){0};
        row = catalog->rows.items[catalog_span_row(catalog, span)];
    }
    return (struct binding){row->timed ? row->rules[is_value] : NULL,
                            is_value ? &row->label.value : &row->label.by};
}

static void note_failure(struct rule_outcome *outcome, const char *function, int status,
                         const struct ebprof_error *cause) {
    const struct fetch_rule *rule = outcome->rule;
    struct ebprof_error failure;
    error_set(&failure, status, false, "%s %s cannot be read in %s: %s", rule->option,
              rule->source.text, function, cause->message);
    // A function that has the first name tells more than one that lacks it.
    if (!outcome->unread++ || (outcome->failure.code == -ESRCH && status != -ESRCH))
        outcome->failure = failure;
    char *message = outcome->unread <= MAX_NAMED ? strdup(failure.message) : NULL;
    if (message && !list_push(&outcome->untold, message))
        free(message);
}

static void keep_needs(struct probe_spec *spec, const struct compiled_fetch *compiled) {
    struct fetch_needs needs = compiled->needs;
    if (compiled->program.at_exit) {
        spec->registers |= needs.entry_registers;
        spec->wants_result = true;
        spec->wants_whole_result |= needs.memory || needs.stack ||
                                    (needs.registers & ~register_bit(result_register(0, false)));
        return;
    }
    spec->registers |= needs.registers;
    spec->keeps |= (needs.memory ? KEEPS_MEMORY : 0) | (needs.stack ? KEEPS_STACK : 0);
}

static struct fetch_site site_of(const struct probe_spec *spec) {
    static const enum site_kind kinds[] = {
        [POINT_NONE] = SITE_FUNCTION, [POINT_LINE] = SITE_LINE, [POINT_USDT] = SITE_USDT};
    struct fetch_site site = {.kind = kinds[spec->point.kind]};
    struct object *object = spec->location.object;
    if (site.kind == SITE_USDT)
        site.operand_count =
            usdt_operands_of(object, object_usdt_at(object, spec->location.address), site.operands);
    return site;
}

static bool bind_use(struct catalog *catalog, struct catalog_function *function, enum fetch_use use,
                     struct binding binding) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the key is the pointer.
    struct rule_outcome *outcome = table_find_or_add(catalog->outcomes, rule, binding.rule);
    if (!outcome)
        return false;
    struct probe_spec *spec = &function->spec;
    struct compiled_fetch compiled;
    struct ebprof_error cause;
    struct fetch_site site = site_of(spec);
    int status = fetch_compile(&binding.rule->source, spec->location, &site, is_for_number(use),
                               &compiled, &cause);
    if (status == 0 && !(function->fetches.programs[use] =
                             fetch_table_add_program(&catalog->fetches, &compiled.program)))
        status = fail(&cause, -E2BIG, "too many functions keep it in different places; narrow -f");
    if (status < 0) {
        note_failure(outcome, catalog->rows.items[spec->row ?: spec->heap_row]->label.name, status,
                     &cause);
    } else {
        outcome->read++;
        keep_needs(spec, &compiled);
    }
    if (status == 0 && binding.format && !binding.format->style)
        *binding.format = compiled.format;
    else
        fetch_format_clear(&compiled.format);
    function->tried_uses |= UINT64_C(1) << use;
    return status != -ENOMEM;
}

// Where other functions of a row can be read, the calls of one that cannot are kept apart.
static bool choose_set(struct catalog *catalog, struct catalog_function *function) {
    struct fetch_set set = function->fetches;
    bool has_any = false;
    for (enum fetch_use use = 0; use < FETCH_USES; use++) {
        struct binding binding = binding_of(catalog, function, use);
        if (binding.rule && !set.programs[use] && (!binding.format || binding.format->style))
            set.programs[use] = fetch_table_add_program(&catalog->fetches,
                                                        &(struct fetch){.kind = FETCH_UNAVAILABLE});
        has_any |= set.programs[use];
    }
    function->spec.fetch_set = has_any ? fetch_table_add_set(&catalog->fetches, &set) : 0;
    return !has_any || function->spec.fetch_set;
}

static bool bind_all(struct catalog *catalog) {
    table_each (function, catalog->has_rules ? catalog->functions : NULL) {
        for (enum fetch_use use = 0; !function->unusable && use < FETCH_USES; use++) {
            struct binding binding = binding_of(catalog, function, use);
            if (binding.rule && !(function->tried_uses >> use & 1) &&
                !bind_use(catalog, function, use, binding))
                return false;
        }
    }
    table_each (function, catalog->has_rules ? catalog->functions : NULL)
        if (function->tried_uses && !choose_set(catalog, function))
            function->unusable = "too many functions keep their sources in different places";
    return true;
}

static void tell_failures(const struct catalog *catalog) {
    table_each (outcome, catalog->outcomes) {
        list_each (message, &outcome->untold) {
            warn(catalog->journal, "%s", *message);
            free(*message);
        }
        list_free(&outcome->untold);
        if (outcome->unread > MAX_NAMED && outcome->told <= MAX_NAMED)
            warn(catalog->journal, "%s %s cannot be read in %zu more functions",
                 outcome->rule->option, outcome->rule->source.text, outcome->unread - MAX_NAMED);
        outcome->told = outcome->unread;
    }
}

int catalog_check_sources(struct catalog *catalog, struct ebprof_error *error) {
    if (!bind_all(catalog))
        return fail_memory(error);
    table_each (outcome, catalog->outcomes) {
        bool may_fit_later = (catalog->awaited || request_names_python(catalog->request)) &&
                             outcome->failure.code == -ESRCH;
        if (!outcome->read && !may_fit_later)
            return fail_usage(error, "%s", outcome->failure.message);
    }
    catalog->has_checked_sources = true;
    tell_failures(catalog);
    return 0;
}

bool catalog_settle_sources(struct catalog *catalog) {
    if (!bind_all(catalog))
        return false;
    if (catalog->has_checked_sources)
        tell_failures(catalog);
    return !catalog->programs || fetch_table_publish(&catalog->fetches, catalog->programs);
}

static void free_outcome(struct rule_outcome *outcome) {
    list_each (message, &outcome->untold)
        free(*message);
    list_free(&outcome->untold);
    free(outcome);
}

void catalog_free_sources(struct catalog *catalog) {
    table_free(catalog->outcomes, free_outcome);
    fetch_table_clear(&catalog->fetches);
}
