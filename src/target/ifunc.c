// Which implementation of an IFUNC a process uses, without running any of its code.
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/linking.h"
#include "target/address_space.h"

static const char in_vdso[] =
    "it is an IFUNC that leads into the kernel's vDSO, which takes no probes";

static bool has_name(struct symbols symbols, const char *name, bool ifunc) {
    list_each (symbol, &symbols)
        if (symbol->ifunc == ifunc && strcmp(symbol->raw_name, name) == 0)
            return true;
    return false;
}

// A slot that goes by name may be bound to another object's function, or to another version.
static bool is_choice_of(const struct address_space *space, struct code_location resolver,
                         const char *name, struct run_address value) {
    struct code_location location = space_locate(space, value);
    return !location.object ||
           (location.object == resolver.object &&
            !has_name(object_aliases_at(location.object, location.address), name, false));
}

static struct run_address find_bound_slot(const struct address_space *space,
                                          struct code_location resolver,
                                          const struct loaded_object *loaded) {
    struct symbols names = object_aliases_at(resolver.object, resolver.address);
    struct slots slots = object_slots(loaded->object);
    list_each (slot, &slots) {
        bool ours = slot->symbol ? has_name(names, slot->symbol, true)
                                 : slot->ifunc && loaded->object == resolver.object &&
                                       slot->target == resolver.address;
        if (!ours || !slot->got)
            continue;
        struct run_address value = space_bound_value(space, loaded, slot->address);
        if (value.value && (!slot->symbol || is_choice_of(space, resolver, slot->symbol, value)))
            return value;
    }
    return (struct run_address){0};
}

// The same library, as loaded in this process.
struct own_copy {
    const struct object *object;
    const char *path;
    uint64_t bias;
};

static int match_own_copy(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct own_copy *copy = context;
    const struct object_facts *wanted = object_facts(copy->object);
    struct stat status;
    bool same = !wanted->build_id && stat(info->dlpi_name, &status) == 0 &&
                status.st_dev == wanted->device && status.st_ino == wanted->inode;
    for (size_t i = 0; wanted->build_id && !same && i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &info->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
        const uint8_t *notes = (const uint8_t *)(info->dlpi_addr + header->p_vaddr);
        same = header->p_type == PT_NOTE &&
               object_has_build_id_in(copy->object, notes, header->p_memsz);
    }
    if (same) {
        copy->path = info->dlpi_name;
        copy->bias = info->dlpi_addr;
    }
    return same;
}

// A server that rewrites its title wipes its environment, so also compare the choices made so far.
static bool chooses_as_we_do(const struct address_space *space, const struct loaded_object *loaded,
                             const struct own_copy *copy) {
    if (!process_shares_variable(&space->process, "GLIBC_TUNABLES"))
        return false;
    const struct process self = {.pid = getpid(), .live_thread = gettid()};
    struct slots slots = object_slots(loaded->object);
    list_each (slot, &slots) {
        if (!slot->ifunc || slot->symbol || !slot->got)
            continue;
        uint64_t ours;
        struct code_location theirs =
            space_locate(space, space_bound_value(space, loaded, slot->address));
        if (theirs.object == loaded->object &&
            process_read_memory(&self, (struct run_address){copy->bias + slot->address}, &ours,
                                sizeof ours) &&
            ours - copy->bias != theirs.address)
            return false;
    }
    return true;
}

static void *own_choice(const struct own_copy *copy, struct code_location resolver) {
    void *library = dlopen(copy->path, RTLD_LAZY | RTLD_NOLOAD), *choice = NULL;
    if (!library)
        return NULL;
    struct symbols names = object_aliases_at(resolver.object, resolver.address);
    list_each (symbol, &names)
        if (!choice && symbol->ifunc && symbol->exported && !symbol->old_version)
            choice = dlsym(library, symbol->raw_name);
    dlclose(library);
    return choice;
}

static struct code_location resolve_as_we_do(const struct address_space *space,
                                             struct code_location resolver, const char **reason) {
    const struct loaded_object *loaded = space_find_object(space, resolver.object);
    struct own_copy copy = {.object = resolver.object};
    if (!loaded || !dl_iterate_phdr(match_own_copy, &copy) ||
        (space->process.pid && !chooses_as_we_do(space, loaded, &copy)))
        return (struct code_location){0};
    void *choice = own_choice(&copy, resolver);
    Dl_info home;
    if (!choice || !dladdr(choice, &home))
        return (struct code_location){0};
    if ((uintptr_t)home.dli_fbase == getauxval(AT_SYSINFO_EHDR)) {
        *reason = in_vdso;
        return (struct code_location){0};
    }
    // A build ID can be forged, so the target's file must have a function there too.
    elf_address address = (uintptr_t)choice - copy.bias;
    const struct extent *extent = object_extent_at(resolver.object, address);
    return extent && extent->start == address ? (struct code_location){resolver.object, address}
                                              : (struct code_location){0};
}

struct code_location space_explain_ifunc(const struct address_space *space,
                                         struct code_location resolver, const char **reason) {
    *reason = space->process.pid
                  ? "it is an IFUNC whose implementation the process has not chosen yet; attach "
                    "after its first call, or name the implementation"
                  : "it is an IFUNC, whose implementation is chosen when the program runs";
    for (size_t i = 0; space->process.pid && i < space->objects.count; i++) {
        struct run_address value = find_bound_slot(space, resolver, &space->objects.items[i]);
        if (!value.value)
            continue;
        struct code_location location = space_locate(space, value);
        if (!location.object)
            *reason = in_vdso;
        return location;
    }
    return resolve_as_we_do(space, resolver, reason);
}

struct code_location space_resolve_ifunc(const struct address_space *space,
                                         struct code_location resolver) {
    const char *reason;
    return space_explain_ifunc(space, resolver, &reason);
}
