#include "runtime/hosted.h"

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

bool hosted_code_at(struct object *object, elf_address address) {
    const struct symbol *symbol = object_symbol_at(object, address);
    return symbol && text_starts_with(symbol->raw_name, "Builtins_");
}
