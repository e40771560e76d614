#include "runtime/hosted.h"

#include <string.h>

#include "base/text.h"
#include "binary/linking.h"
#include "binary/symbols.h"

const char *hosted_language(struct object *object) {
    static const struct {
        const char *function, *language;
    } signs[] = {
        {"Py_BytesMain", "Python"},
        {"Py_Main", "Python"},
        {"JNI_CreateJavaVM", "Java"},
        {"JLI_Launch", "Java"},
        {"_ZN4node5StartEiPPc", "JavaScript"},
        {"ruby_run_node", "Ruby"},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (object_imports(object, signs[i].function) ||
            object_symbol_named(object, signs[i].function))
            return signs[i].language;
    return NULL;
}

const char *hosted_naming_advice(struct object *object) {
    if (object_exported(object, "JNI_CreateJavaVM"))
        return "to name Java's, start java with -XX:+PreserveFramePointer, and run `jcmd PID "
               "Compiler.perfmap` before ebprof ends";
    if (object_exported(object, "_ZN4node5StartEiPPc"))
        return "to name JavaScript's, start node with --perf-basic-prof "
               "--interpreted-frames-native-stack";
    return NULL;
}

// Cuts ":NUMBER" off the end, and returns the number; 0 if there is none.
static uint32_t cut_number(char *text) {
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

// V8 writes "JS:*name file:line:column", where the sign tells which compiler made this copy of the
// function. The line is its first.
bool hosted_split_name(const char *name, struct ebprof_frame *frame) {
    static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    const char *function = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_starts_with(name, kinds[i]))
            function = name + strlen(kinds[i]);
    const char *space = function ? strstr(function, " /") ?: strrchr(function, ' ') : NULL;
    if (!space)
        return text_copy(&frame->function, name);
    function += strspn(function, "~^+*'");
    frame->function =
        function < space ? strndup(function, (size_t)(space - function)) : strdup("(anonymous)");
    if (!frame->function || !text_copy(&frame->file, space + 1))
        return false;
    uint32_t last = cut_number(frame->file);
    frame->line = cut_number(frame->file) ?: last;
    return true;
}

bool hosted_code_at(struct object *object, elf_address address) {
    const struct symbol *symbol = object_symbol_at(object, address);
    return symbol && text_starts_with(symbol->raw_name, "Builtins_");
}
