#include "runtime/python/python.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "binary/frames.h"
#include "runtime/python/layouts.h"

enum {
    TYPE_NAME = 24,
    TYPE_SIZE = 32,
    TYPE_MEMBERS = 240,
    TRACING_SHIFT = 16, // A build that traces references has a header so much longer.
    MOST_MEMBERS = 32,
    LONGEST_NAME = 32,
    LIST_ATTEMPTS = 4,
    LEAST_COLD_LOOP_BYTES = 4096,
};

// PyMemberDef
struct member {
    uint64_t name, type, offset, flags, doc;
};

// ---- The file

static bool is_cpython(struct object *object) {
    return object_exported(object, "PyEval_EvalCode");
}

static bool is_pypy(struct object *object) {
    return object_exported(object, "PyPyEval_EvalCode");
}

// Only from 3.11 is the version a variable. Before, it shows in what each has added to the API.
unsigned python_minor_version(struct object *object) {
    if (!is_cpython(object))
        return 0;
    elf_address address = object_exported(object, "Py_Version");
    uint32_t version;
    if (address && object_read(object, address, &version, sizeof version) == sizeof version)
        return version >> 24 == 3 ? version >> 16 & 0xff : 0;
    return object_exported(object, "Py_NewRef")       ? 10
           : object_exported(object, "PyCMethod_New") ? 9
                                                      : 0;
}

bool python_is_interpreter(struct object *object) {
    return strstr(object_facts(object)->path, "/lib-dynload/") || is_cpython(object);
}

const struct loaded_object *python_object(const struct address_space *space) {
    list_each (loaded, &space->objects)
        if (is_cpython(loaded->object) || is_pypy(loaded->object))
            return loaded;
    return NULL;
}

// A program may have its own copy of a library's variable, which is then the one in use.
uint64_t python_variable(const struct address_space *space, const char *name) {
    list_each (loaded, &space->objects) {
        elf_address address = object_exported(loaded->object, name);
        if (address)
            return address + loaded->bias;
    }
    return 0;
}

// Where it has no symbol, it is the largest piece of code that starts in a frame like the loop's.
static struct extent cold_part_of(struct object *object, struct extent loop) {
    const struct symbol *symbol = object_symbol_named(object, "_PyEval_EvalFrameDefault.cold");
    if (symbol)
        return (struct extent){symbol->address, symbol->address + symbol->size};
    struct frame_rule body = object_frame_rule(object, loop.start + (loop.end - loop.start) / 2);
    struct extent cold = {0};
    struct extents extents = object_extents(object);
    list_each (extent, &extents) {
        if (extent->end - extent->start < counter_max(LEAST_COLD_LOOP_BYTES, cold.end - cold.start))
            continue;
        struct frame_rule rule = object_frame_rule(object, extent->start);
        if (rule.base != FRAME_UNKNOWN && rule.base == body.base && rule.offset == body.offset)
            cold = *extent;
    }
    return cold;
}

static void find_loop(const struct loaded_object *loaded, struct python_process *python) {
    const struct symbol *symbol = object_symbol_named(loaded->object, "_PyEval_EvalFrameDefault");
    if (!symbol)
        return;
    struct extent parts[2] = {{symbol->address, symbol->address + symbol->size}};
    parts[1] = cold_part_of(loaded->object, parts[0]);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        python->loop[i].start = parts[i].start + loaded->bias;
        python->loop[i].end = parts[i].end + loaded->bias;
    }
}

// ---- The process

static uint64_t word_at(const struct process *process, uint64_t address) {
    uint64_t word;
    return process_read_memory(process, (struct run_address){address}, &word, sizeof word) ? word
                                                                                           : 0;
}

static bool has_text_at(const struct process *process, uint64_t address, const char *text) {
    char found[LONGEST_NAME];
    size_t size = strlen(text) + 1;
    return process_read_memory(process, (struct run_address){address}, found, size) &&
           memcmp(found, text, size) == 0;
}

static bool has_name_at(const struct process *process, uint64_t pointer, const char *name) {
    return has_text_at(process, word_at(process, pointer), name);
}

// A type lists the offsets of the members that Python code may read.
static bool has_member(const struct process *process, uint64_t type, const char *name,
                       uint64_t offset) {
    struct run_address at = {word_at(process, type + TYPE_MEMBERS)};
    struct member member;
    for (int i = 0; i < MOST_MEMBERS; i++, at.value += sizeof member) {
        if (!process_read_memory(process, at, &member, sizeof member) || !member.name)
            break;
        if (member.offset == offset && has_text_at(process, member.name, name))
            return true;
    }
    return false;
}

static bool code_fits(const struct process *process, const struct python_process *python) {
    const struct python_layout *layout = &python->layout;
    uint64_t type = python->code_type;
    return has_member(process, type, "co_name", layout->code_name) &&
           has_member(process, type, "co_filename", layout->code_file) &&
           has_member(process, type, "co_firstlineno", layout->code_first_line) &&
           has_member(process, type, "co_flags", layout->code_flags) &&
           has_member(process, type, "co_argcount", layout->code_arguments) &&
           has_member(process, type, "co_kwonlyargcount", layout->code_keyword_arguments) &&
           has_member(process, type, "co_consts", layout->code_constants) &&
           has_member(process, type, python->minor == 9 ? "co_lnotab" : "co_linetable",
                      layout->code_lines) &&
           (python->minor < 11 ||
            (has_member(process, type, "co_qualname", layout->code_qualified_name) &&
             word_at(process, type + TYPE_SIZE) == layout->code_instructions));
}

// From 3.11 a frame is no object. The programs then see whether each leads to a code object.
static bool frames_fit(const struct address_space *space, const struct python_process *python) {
    const struct python_layout *layout = &python->layout;
    uint64_t type = python_variable(space, "PyFrame_Type");
    return python->minor >= 11 ||
           (has_member(&space->process, type, "f_back", layout->frame_previous) &&
            word_at(&space->process, type + TYPE_SIZE) == layout->frame_locals + sizeof(uint64_t));
}

// A thread may end while it is read. Before the interpreter has started there is none to check,
// so the programs also check each thread that they use.
static bool threads_fit(const struct process *process, const struct python_process *python) {
    const struct python_layout *layout = &python->layout;
    for (int i = 0; i < LIST_ATTEMPTS; i++) {
        uint64_t interpreter = word_at(process, python->runtime + layout->runtime_interpreters);
        uint64_t thread =
            interpreter ? word_at(process, interpreter + layout->interpreter_threads) : 0;
        if (!thread || word_at(process, thread + layout->thread_interpreter) == interpreter)
            return true;
    }
    return false;
}

static bool read_layout(const struct process *process, struct python_process *python) {
    struct debug_offsets offsets = {0};
    if (python->minor >= PYTHON_FIRST_WITH_OFFSETS &&
        (!process_read_memory(process, (struct run_address){python->runtime}, &offsets,
                              sizeof offsets) ||
         memcmp(offsets.cookie, "xdebugpy", sizeof offsets.cookie) != 0))
        return false;
    return python_layout_of(python->minor, &offsets, &python->layout);
}

// The part that is not as expected; or NULL.
static const char *find_misfit(const struct address_space *space, struct python_process *python) {
    const struct process *process = &space->process;
    if (!has_name_at(process, python->code_type + TYPE_NAME, "code"))
        return "objects";
    if (!python->runtime || !read_layout(process, python) || !threads_fit(process, python))
        return "threads";
    if (!code_fits(process, python))
        return "code objects";
    if (word_at(process, python->str_type + TYPE_SIZE) !=
        python->layout.wide_text + sizeof(uint64_t))
        return "strings";
    return frames_fit(space, python) ? NULL : "frames";
}

// The type of a type is `type`, once the loader has filled that in.
static bool is_relocated(const struct address_space *space, uint64_t type) {
    uint64_t wanted = python_variable(space, "PyType_Type");
    return word_at(&space->process, type + PYTHON_OBJECT_TYPE) == wanted ||
           word_at(&space->process, type + PYTHON_OBJECT_TYPE + TRACING_SHIFT) == wanted;
}

int python_find(const struct address_space *space, struct python_process *python,
                struct ebprof_error *error) {
    const struct loaded_object *loaded = python_object(space);
    if (!loaded)
        return fail(error, -ENOENT, "process %d runs no Python", space->process.pid);
    const char *path = object_facts(loaded->object)->path;
    if (is_pypy(loaded->object))
        return fail(error, -ENOTSUP, "%s is PyPy, and only CPython is understood", path);
    unsigned minor = python_minor_version(loaded->object);
    if (minor < PYTHON_OLDEST || minor > PYTHON_NEWEST)
        return fail(error, -ENOTSUP, "%s is %s, and only CPython 3.%d to 3.%d are understood", path,
                    minor ? short_format("Python 3.%u", minor).text : "an old Python",
                    PYTHON_OLDEST, PYTHON_NEWEST);
    if (object_exported(loaded->object, "_Py_DecRefShared"))
        return fail(error, -ENOTSUP, "%s is a free-threaded build, with no GIL", path);
    *python = (struct python_process){.runtime = python_variable(space, "_PyRuntime"),
                                      .code_type = python_variable(space, "PyCode_Type"),
                                      .str_type = python_variable(space, "PyUnicode_Type"),
                                      .bytes_type = python_variable(space, "PyBytes_Type"),
                                      .minor = minor};
    if (!is_relocated(space, python->code_type) || !is_relocated(space, python->str_type))
        return fail(error, -EAGAIN, "%s has not been loaded in full, or cannot be read", path);
    const char *misfit = find_misfit(space, python);
    if (misfit)
        return fail(error, -ENOTSUP, "the %s of %s are not laid out as those of CPython 3.%u",
                    misfit, path, minor);
    if (minor == 9)
        find_loop(loaded, python);
    return 0;
}
