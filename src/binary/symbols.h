// The functions of an object, from its symbol tables, its debug file and Go's function table.
#ifndef EBPROF_BINARY_SYMBOLS_H
#define EBPROF_BINARY_SYMBOLS_H

#include "binary/object.h"

struct symbol {
    elf_address address;
    uint64_t size;
    const char *raw_name; // Without a version suffix.
    bool ifunc;           // The address is that of the resolver.
    bool exported;
    bool old_version; // A version that new programs do not bind to.
    bool global;      // Not local to its source file.
};
struct symbols {
    const struct symbol *items;
    size_t count;
};

// By address; of several at one address, the name that a person would use comes first.
struct symbols object_symbols(struct object *object);

// The first symbol of the function that holds the address, or NULL.
const struct symbol *object_symbol_at(struct object *object, elf_address address);

// Those that start at the address: a function's aliases.
struct symbols object_aliases_at(struct object *object, elf_address address);

// The symbol with this raw name, preferring an exported one of the default version; or NULL.
const struct symbol *object_symbol_named(struct object *object, const char *raw_name);

// False for the C in a Go program, which runs on its thread's own stack.
bool object_may_run_on_goroutine(struct object *object, elf_address address);

// Whether the function at the address is known to follow Go's register convention, with its
// goroutine in a register. Assembly, C and the wrappers that they call are not.
bool object_go_uses_registers(struct object *object, elf_address address);

// Whether the object defines a variable of this raw name. It reads the tables afresh.
bool object_has_data_named(struct object *object, const char *raw_name);
// The same if it has exactly one address.
bool object_find_data(struct object *object, const char *raw_name, elf_address *address);

// The address of a function or variable that the object defines for others; 0 if there is none. Of
// a static program, any global one. It searches the table afresh, and reads no debug file.
elf_address object_exported(struct object *object, const char *raw_name);

// Whether debug_search.files[index] is of this object's build.
bool object_uses_debug_file(struct object *object, size_t index);

#endif
