#include "object_check.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/inner_code.h"
#include "analysis/line_place.h"
#include "arch/usdt_operands.h"
#include "base/text.h"
#include "binary/frames.h"
#include "binary/lines.h"
#include "binary/linking.h"
#include "binary/names.h"
#include "binary/symbols.h"
#include "fetch/arguments.h"
#include "fetch/parameters.h"

#define require(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "broken promise: %s\n", #condition), abort()))

// Of each long list, about this many items get the costlier checks.
enum { SAMPLES = 64, FEW_SAMPLES = 16 };

void check_name(const char *raw_name) {
    for (int go = 0; go < 2; go++) {
        char *names[] = {name_display(raw_name, go), name_plain(raw_name, go)};
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            require(names[i]);
            free(names[i]);
        }
        require(name_clone_kind(raw_name, go) == CLONE_NONE || strchr(raw_name, '.'));
    }
}

static void check_source(struct object *object, elf_address address) {
    struct source_line line = object_line_at(object, address);
    require(line.file ? strlen(line.file) < 1 << 14 : line.line == 0);
    struct inlined_call calls[4];
    size_t count = object_inlined_at(object, address, calls, COUNT_OF(calls));
    require(count <= COUNT_OF(calls));
    for (size_t i = 0; i < count; i++)
        object_inlined_copies_named(object, calls[i].raw_name);
    object_inlined_copies(object, address);
}

static void check_compiles(const char *text, struct code_location location, enum site_kind kind) {
    struct fetch_source source;
    struct compiled_fetch compiled;
    struct ebprof_error error = {0};
    if (source_parse(text, "--by", false, &source, &error) < 0) {
        require(error.usage && strstr(error.message, "<here>"));
    } else if (fetch_compile(&source, location, &(struct fetch_site){.kind = kind}, false,
                             &compiled, &error) < 0) {
        require(error.message[0]);
    } else {
        require(compiled.format.style && compiled.program.step_count <= FETCH_STEPS &&
                compiled.program.text_limit <= FETCH_SHAPED_BYTES);
        free(fetch_format_number(&compiled.format, 1));
        fetch_format_clear(&compiled.format);
    }
}

// A variable, and some members of what it is or points to.
static void check_variable(const char *name, struct type type, struct code_location location,
                           enum site_kind kind) {
    static const char *const endings[] = {":auto", ":str", "[1]", ".absent"};
    enum { MEMBERS = 12 };
    struct member_walk walk = {.of = type.kind == TYPE_POINTER ? type_target(&type) : type};
    for (int i = 0; i == 0 || (i <= MEMBERS && member_next(&walk)); i++) {
        for (size_t j = 0; j < COUNT_OF(endings); j++) {
            char text[256];
            snprintf(text, sizeof text, "%.100s%s%.100s%s", name, i ? "." : "",
                     i ? walk.member.name : "", endings[j]);
            check_compiles(text, location, kind);
        }
    }
}

static void check_variables(struct code_location function, elf_address inside) {
    enum { VARIABLES = 4 };
    struct parameters *parameters = NULL;
    if (parameters_read(function, &parameters, NULL) == 0) {
        struct scope_variables *variables = &parameters->signature.parameters;
        char spelt[64];
        signature_spell(&parameters->signature, spelt, sizeof spelt);
        check_variable("ret", parameters->signature.result, function, SITE_FUNCTION);
        for (size_t i = 0; i < variables->count && i < VARIABLES; i++)
            check_variable(variables->items[i].name, variables->items[i].type, function,
                           SITE_FUNCTION);
        if (object_variables_at(function.object, inside, "", variables) && variables->count)
            check_variable(variables->items[0].name, variables->items[0].type,
                           (struct code_location){function.object, inside}, SITE_LINE);
        struct named_arguments arguments = {0};
        require(named_arguments_read(function, 2, &arguments));
        named_arguments_clear(&arguments);
    }
    free(parameters);
    check_compiles("arg1:str", function, SITE_FUNCTION);
}

void check_source_text(const char *text, struct object *object) {
    struct symbols symbols = object_symbols(object);
    list_each (symbol, &symbols)
        check_compiles(text, (struct code_location){object, symbol->address}, SITE_FUNCTION);
}

static void check_symbols(struct object *object) {
    struct symbols symbols = object_symbols(object);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct symbol *symbol = &symbols.items[i];
        require(symbol->raw_name[0]);
        require(i == 0 || symbol[-1].address < symbol->address ||
                (symbol[-1].address == symbol->address &&
                 strcmp(symbol[-1].raw_name, symbol->raw_name) != 0));
        require(object_symbol_at(object, symbol->address)->address == symbol->address);
        require(object_extent_at(object, symbol->address)->start == symbol->address);
        require(!strcmp(object_symbol_named(object, symbol->raw_name)->raw_name, symbol->raw_name));
        if (i % (symbols.count / SAMPLES + 1) != 0)
            continue;
        check_name(symbol->raw_name);
        check_source(object, symbol->address + symbol->size / 2);
        check_variables((struct code_location){object, symbol->address},
                        symbol->address + symbol->size / 2);
    }
    object_has_data_named(object, "counter");
}

static void check_extents(struct object *object, struct extents extents) {
    for (size_t i = 0; i < extents.count; i++) {
        const struct extent *extent = &extents.items[i];
        require(extent->start < extent->end && (i == 0 || extent[-1].end <= extent->start));
        if (i % (extents.count / SAMPLES + 1) != 0)
            continue;
        struct file_offset offset;
        require(object_offset_of(object, extent->start, &offset));
        size_t available;
        uint8_t first;
        const uint8_t *bytes = object_bytes(object, extent->start, &available);
        require(!bytes == !available);
        if (bytes && object_read(object, extent->start + available - 1, &first, 1))
            (void)*(const volatile uint8_t *)&bytes[available - 1];
        if (bytes && object_read(object, extent->start, &first, 1))
            require(first == bytes[0]);
        require(object_frame_rule(object, extent->end - 1).start < extent->end);
        object_in_plt(object, extent->start);
    }
}

static void check_linking(struct object *object) {
    struct slots slots = object_slots(object);
    for (size_t i = 0; i < slots.count; i++) {
        require(object_slot_at(object, slots.items[i].address) == &slots.items[i]);
        if (slots.items[i].symbol)
            object_imports(object, slots.items[i].symbol);
    }
    struct ebprof_strings needed = object_needed(object);
    for (size_t i = 0; i < needed.count; i++)
        require(needed.items[i][0]);
}

static void check_usdt(struct object *object) {
    struct usdt_probes probes = object_usdt_probes(object);
    struct code_index *index = probes.count ? code_index_new(object) : NULL;
    for (size_t i = 0; index && i < probes.count; i += probes.count / FEW_SAMPLES + 1) {
        const struct usdt_probe *probe = &probes.items[i];
        require(object_usdt_at(object, probe->address)->address == probe->address);
        require(strlen(probe->provider) + strlen(probe->name) < 1 << 12);
        require(probe->semaphore_offset.value % 2 == 0 && !(probe->semaphore && probe->flaw));
        struct fetch_operand operands[MAX_OPERANDS];
        for (size_t k = usdt_operands_of(object, probe, operands); k-- > 0;)
            require(operands[k].unreadable ||
                    (operands[k].bytes >= 1 && 8 * operands[k].bytes + operands[k].shift <= 72 &&
                     (operands[k].base == NO_REGISTER || register_saved_word(operands[k].base))));
        struct body body;
        struct instruction nop;
        if (body_read_around(index, probe->address, &body) &&
            body_has_nop_at(&body, probe->address))
            require(decode(&(struct decoder){.object = object}, probe->address, &nop) &&
                    nop.is_padding);
        body_clear(&body);
    }
    code_index_free(index);
}

// Of the file that has the last function with a line.
static void check_line_places(struct object *object) {
    struct symbols symbols = object_symbols(object);
    const char *file = NULL;
    for (size_t i = 1; !file && i <= symbols.count && i <= SAMPLES; i++)
        file = object_line_at(object, symbols.items[symbols.count - i].address).file;
    struct statements all = {0};
    struct line_finder finder = {.object = object};
    bool whole = file && object_statements_in(object, text_file_name(file), &all);
    for (size_t first = 0, end = 0, lines = 0; whole && first < all.count && lines++ < SAMPLES;
         first = end) {
        while (end < all.count && all.items[end].line == all.items[first].line)
            end++;
        struct line_place place;
        whole =
            line_finder_place(&finder, (struct statements){all.items + first, end - first}, &place);
        require(!whole || place.why_none ||
                body_vertex_at(&finder.body, place.address) != NO_VERTEX);
    }
    line_finder_clear(&finder);
    list_free(&all);
}

struct rules_seen {
    size_t count;
    struct frame_rule last;
};

static bool check_rule(const struct frame_rule *rule, void *context) {
    struct rules_seen *seen = context;
    require(seen->count++ == 0 || seen->last.start < rule->start);
    seen->last = *rule;
    return true;
}

void check_object(struct object *object) {
    check_symbols(object);
    check_extents(object, object_code(object));
    object_trim(object);
    check_extents(object, object_extents(object));
    check_linking(object);
    check_usdt(object);
    check_line_places(object);
    struct rules_seen seen = {0};
    require(object_each_frame_rule(object, check_rule, &seen));
    require(seen.last.base == FRAME_UNKNOWN);
}

bool check_object_bytes(const uint8_t *bytes, size_t size) {
    int fd = memfd_create("object", MFD_CLOEXEC);
    require(fd >= 0 && write(fd, bytes, size) == (ssize_t)size);
    struct object *object;
    struct ebprof_error error = {0};
    if (object_open(fd, "/nonexistent/object", NULL, &object, &error) != 0) {
        require(strstr(error.message, "/nonexistent/object"));
        return false;
    }
    check_object(object);
    object_close(object);
    return true;
}
