#include "stacks/kernel_frames.h"

#include <stdio.h>
#include <string.h>

#include "base/counter.h"
#include "base/text.h"

#define UNNAMED "[unknown]"

struct kernel_symbol {
    uint64_t address;
    char *name;
};

void kernel_symbols_clear(struct kernel_symbols *symbols) {
    list_each (symbol, &symbols->by_address)
        free(symbol->name);
    list_free(&symbols->by_address);
    symbols->is_read = false;
}

static int lowest_first(const void *left, const void *right) {
    const struct kernel_symbol *a = left, *b = right;
    return ORDER_OF(a->address, b->address);
}

// A line is "ADDRESS TYPE NAME", and perhaps a module. The address is 0 where it is hidden.
static bool add_symbol(struct kernel_symbols *symbols, const char *line) {
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);
    if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]) ||
        strncmp(rest + 3, "__pfx_", 6) == 0)
        return true;
    char *name = strndup(rest + 3, strcspn(rest + 3, ". \t\n"));
    if (name && list_push(&symbols->by_address, (struct kernel_symbol){address, name}))
        return true;
    free(name);
    return false;
}

static bool read_symbols(struct kernel_symbols *symbols) {
    FILE *file = fopen("/proc/kallsyms", "re");
    char line[1024];
    bool whole = true;
    while (file && whole && fgets(line, sizeof line, file))
        whole = add_symbol(symbols, line);
    if (file)
        fclose(file);
    list_sort(&symbols->by_address, lowest_first);
    symbols->is_read = true;
    if (!whole)
        kernel_symbols_clear(symbols);
    return whole;
}

// NULL if there is none.
static const struct kernel_symbol *symbol_at(const struct kernel_symbols *symbols,
                                             uint64_t address) {
    size_t low = 0, high = symbols->by_address.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->by_address.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &symbols->by_address.items[low - 1] : NULL;
}

static bool has_any(const char *name, const char *const *parts) {
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

bool kernel_frames_name(struct kernel_symbols *symbols, const struct kernel_stack *stack,
                        struct ebprof_stack *named) {
    static const char *const tracing[] = {"bpf_trace_", "__traceiter_", NULL};
    if (!symbols->is_read && !read_symbols(symbols))
        return false;
    const struct kernel_symbol *found[KERNEL_STACK_DEPTH];
    size_t first = 0, depth = 0;
    for (; depth < KERNEL_STACK_DEPTH && stack->frames[depth]; depth++) {
        // A return address may lie past the end of its function.
        found[depth] = symbol_at(symbols, stack->frames[depth] - (depth > 0));
        if (found[depth] && has_any(found[depth]->name, tracing))
            first = depth + 1;
    }
    // Frames have no addresses, which would give away where the kernel lies.
    for (size_t i = first; i < depth; i++) {
        struct ebprof_frame *frame = list_push_new(&named->frames);
        if (!frame || !text_copy(&frame->function, found[i] ? found[i]->name : UNNAMED) ||
            !text_copy(&frame->object, EBPROF_KERNEL_OBJECT))
            return false;
    }
    return true;
}

bool kernel_frames_may_interrupt(const struct ebprof_stack *named) {
    static const char *const entries[] = {"irq_exit",       "_interrupt", "sysvec_", "handle_irq",
                                          "hrtimer_wakeup", UNNAMED,      NULL};
    list_each (frame, &named->frames) {
        const char *name = (*frame)->function;
        if (has_any(name, entries) && !strstr(name, "interruptible"))
            return true;
    }
    return !named->frames.count;
}
