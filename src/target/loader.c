// What a process was started with, and what its dynamic loader has done since.
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "target/process.h"
#include "target/procfs.h"

// The process's memory is untrusted, and its list may be a loop.
enum { MAX_HEADERS = 256, MAX_DYNAMIC_TAGS = 4096, MAX_OBJECTS = 16384 };

static bool peek(const struct process *process, uint64_t address, void *buffer, size_t size) {
    return address && process_read_memory(process, (struct run_address){address}, buffer, size);
}

static uint64_t find_dynamic_section(const struct process *process) {
    uint64_t table = procfs_auxv(process->entry, AT_PHDR);
    uint64_t count = procfs_auxv(process->entry, AT_PHNUM);
    Elf64_Phdr headers[MAX_HEADERS];
    if (count > MAX_HEADERS || !peek(process, table, headers, count * sizeof *headers))
        return 0;
    uint64_t bias = 0, dynamic = 0;
    for (size_t i = 0; i < count; i++) {
        if (headers[i].p_type == PT_PHDR)
            bias = table - headers[i].p_vaddr;
        else if (headers[i].p_type == PT_DYNAMIC)
            dynamic = headers[i].p_vaddr;
    }
    return dynamic ? bias + dynamic : 0;
}

static uint64_t find_first_link(const struct process *process) {
    uint64_t dynamic = find_dynamic_section(process);
    Elf64_Dyn tag;
    struct r_debug debug;
    for (size_t i = 0; i < MAX_DYNAMIC_TAGS; i++) {
        if (!peek(process, dynamic + i * sizeof tag, &tag, sizeof tag) || tag.d_tag == DT_NULL)
            break;
        if (tag.d_tag == DT_DEBUG && peek(process, tag.d_un.d_ptr, &debug, sizeof debug))
            return (uintptr_t)debug.r_map;
    }
    return 0;
}

bool process_loader_order(const struct process *process, struct biases *biases) {
    uint64_t address = find_first_link(process);
    struct link_map link;
    for (size_t i = 0; i < MAX_OBJECTS && peek(process, address, &link, sizeof link); i++) {
        if (!list_push(biases, link.l_addr))
            return false;
        address = (uintptr_t)link.l_next;
    }
    return true;
}

char *process_variable(const struct process *process, const char *name) {
    char *variables;
    ssize_t length = procfs_read(process->entry, "environ", &variables);
    if (length < 0)
        return NULL;
    const char *found = NULL;
    size_t name_length = strlen(name);
    for (const char *at = variables; at < variables + length; at += strlen(at) + 1)
        if (strncmp(at, name, name_length) == 0 && at[name_length] == '=')
            found = at + name_length + 1;
    char *value = found ? strdup(found) : NULL;
    free(variables);
    return value;
}

bool process_shares_variable(const struct process *process, const char *name) {
    char *theirs = process_variable(process, name), path[PROCFS_PATH_SIZE];
    bool is_known = theirs || faccessat(AT_FDCWD, procfs_path(path, process->entry, "environ"),
                                        R_OK, AT_EACCESS) == 0;
    bool same = is_known && strcmp(theirs ?: "", getenv(name) ?: "") == 0;
    free(theirs);
    return same;
}
