#include "binary/object.h"

#include <limits.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "binary/private.h"

enum { BYTES_LEAST = 1 << 16, BYTES_MOST = 1 << 26 };

bool object_check(struct object *object, bool ok, const char *table) {
    if (!ok && !object->damage)
        object->damage = table;
    return ok;
}

const char *object_damage(const struct object *object) {
    return object->damage;
}

void *object_own(struct object *object, void *memory) {
    if (memory && list_push(&object->owned, memory))
        return memory;
    free(memory);
    return NULL;
}

static int check_loadable(const struct elf_file *file, const char *path,
                          struct ebprof_error *error) {
    if (file->header.e_type == ET_REL)
        return fail(
            error, -ENOEXEC,
            "%s is a relocatable object; name the program or library that it is linked into", path);
    if (file->header.e_type == ET_CORE)
        return fail(error, -ENOEXEC, "%s is a core dump; name the program that it came from", path);
    if ((file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN) ||
        !file_segment(file, PT_LOAD))
        return fail(error, -ENOEXEC, "%s has nothing to load; name a program or a library", path);
    list_each (segment, &file->segments) {
        if (segment->p_type != PT_LOAD || segment->p_filesz == 0)
            continue;
        if (!file_holds(file, segment->p_offset, segment->p_filesz) ||
            segment->p_vaddr + segment->p_filesz < segment->p_vaddr)
            return fail(error, -ENOEXEC,
                        "%s is truncated or corrupt: a segment reaches past its end; use a whole "
                        "copy",
                        path);
    }
    return 0;
}

static bool is_code_segment(const Elf64_Phdr *segment) {
    return segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && segment->p_filesz;
}

static void sort_and_drop_overlaps(extent_list *list) {
    sort_and_thin(list, compare_addresses, kept, next, next->start < kept->end);
}

static bool add_code_sections(struct object *object, const extent_list *segments) {
    list_each (section, &object->file->sections) {
        const struct extent *segment = extent_holding(segments, section->sh_addr);
        if (!(section->sh_flags & SHF_EXECINSTR) || section->sh_type == SHT_NOBITS || !segment ||
            section->sh_size == 0 || section->sh_size > segment->end - section->sh_addr)
            continue;
        struct extent extent = {section->sh_addr, section->sh_addr + section->sh_size};
        const char *name = file_section_name(object->file, section);
        bool plt = text_starts_with(name, ".plt") || strcmp(name, ".iplt") == 0;
        if (!list_push(&object->code, extent) || (plt && !list_push(&object->plts, extent)))
            return false;
    }
    return true;
}

static bool find_code(struct object *object) {
    extent_list segments = {0};
    bool ok = true;
    list_each (segment, &object->file->segments)
        if (ok && is_code_segment(segment))
            ok = list_push(&segments,
                           (struct extent){segment->p_vaddr, segment->p_vaddr + segment->p_filesz});
    sort_and_drop_overlaps(&segments);
    ok = ok && add_code_sections(object, &segments);
    if (object->code.count == 0)
        object->code = segments;
    else
        list_free(&segments);
    sort_and_drop_overlaps(&object->code);
    sort_and_drop_overlaps(&object->plts);
    return ok;
}

static bool read_linking_facts(struct object *object) {
    const Elf64_Phdr *interpreter = file_segment(object->file, PT_INTERP);
    if (interpreter && interpreter->p_filesz > 1 && interpreter->p_filesz <= PATH_MAX) {
        char *path = file_load(object->file, interpreter->p_offset, interpreter->p_filesz);
        object->facts.interpreter = object_own(object, path);
        object_check(object, object->facts.interpreter, "interpreter's name");
    }
    object_check(object, dynamic_load(object->file, &object->dynamic), "dynamic section");
    list_each (tag, &object->dynamic.tags) {
        if (tag->d_tag != DT_SONAME && tag->d_tag != DT_NEEDED)
            continue;
        const char *name = symbol_table_string(&object->dynamic.symbols, tag->d_un.d_val);
        if (!*name || strnlen(name, PATH_MAX) == PATH_MAX)
            continue;
        if (tag->d_tag == DT_SONAME)
            object->facts.soname = name;
        else if (!list_push(&object->needed, name))
            return false;
    }
    return true;
}

static bool read_facts(struct object *object, const char *path) {
    const struct elf_file *file = object->file;
    build_id_format(&file->build_id, object->build_id);
    object->facts = (struct object_facts){
        .fd = file->fd,
        .path = object_own(object, strdup(path)),
        .build_id = file->build_id.size ? object->build_id : NULL,
        .device = file->device,
        .inode = file->inode,
        .entry = file->header.e_entry,
        .position_independent = file->header.e_type == ET_DYN,
        .landing_pads = file->landing_pads,
    };
    if (!object->facts.path || !find_code(object) || !read_linking_facts(object))
        return false;
    object->facts.exception_tables = file_section(file, ".eh_frame")
                                         ? file_section(file, ".gcc_except_table") != NULL
                                         : object_eh_frame(object)->has_handlers;
    go_recognise(object);
    return true;
}

int object_open(int fd, const char *path, const struct debug_search *search, struct object **object,
                struct ebprof_error *error) {
    struct elf_file *file = NULL;
    *object = NULL;
    int status = file_open(fd, path, &file, error);
    if (status)
        return status;
    status = check_loadable(file, path, error);
    struct object *opened = status ? NULL : calloc(1, sizeof *opened);
    if (!opened) {
        file_close(file);
        return status ? status : fail_memory(error);
    }
    opened->file = file;
    opened->mirror.file = file;
    if (!read_facts(opened, path) ||
        !debug_files_init(opened, search ?: &(struct debug_search){0})) {
        object_close(opened);
        return fail_memory(error);
    }
    *object = opened;
    return 0;
}

void object_close(struct object *object) {
    if (!object)
        return;
    object_release_source(object, true);
    file_close(object->debug.main);
    file_close(object->debug.shared);
    list_free(&object->debug.named);
    eh_frame_free(&object->eh_frame);
    dynamic_free(&object->dynamic);
    mirror_free(&object->mirror);
    list_each (memory, &object->owned)
        free(*memory);
    list_free(&object->owned);
    list_free(&object->recent_rules.rules);
    list_free(&object->critical);
    list_free(&object->code);
    list_free(&object->plts);
    list_free(&object->extents);
    list_free(&object->symbols);
    list_free(&object->data_in_code);
    list_free(&object->slots);
    list_free(&object->imports);
    list_free(&object->needed);
    list_free(&object->usdt_probes);
    list_free(&object->go_inlined);
    list_free(&object->off_limits);
    free(object->name_index);
    file_close(object->file);
    free(object);
}

const struct object_facts *object_facts(const struct object *object) {
    return &object->facts;
}

bool object_has_build_id_in(const struct object *object, const void *notes, size_t size) {
    const struct build_id *id = &object->file->build_id;
    struct {
        Elf64_Nhdr header;
        char owner[sizeof "GNU"];
        struct build_id id;
    } note = {{sizeof "GNU", (Elf64_Word)id->size, NT_GNU_BUILD_ID}, "GNU", *id};
    return memmem(notes, size, &note, sizeof note - sizeof *id + id->size);
}

void object_trim(struct object *object) {
    mirror_empty(&object->mirror);
    object_release_source(object, false);
    eh_frame_free(&object->eh_frame);
    list_free(&object->dynamic.symbols);
    free(object->dynamic.symbols.versions);
    object->dynamic.symbols.versions = NULL;
    object->parts_read &= ~(unsigned)(PART_DWARF | PART_EH_FRAME | PART_DYNAMIC_SYMBOLS);
}

const struct symbol_table *object_dynamic_symbols(struct object *object) {
    if (object_first_use(object, PART_DYNAMIC_SYMBOLS))
        object_check(object, dynamic_load_symbols(object->file, &object->dynamic),
                     "dynamic symbol table");
    return &object->dynamic.symbols;
}

const struct eh_frame *object_eh_frame(struct object *object) {
    if (object_first_use(object, PART_EH_FRAME))
        object_check(object, eh_frame_load(object->file, &object->eh_frame), "unwind table");
    return &object->eh_frame;
}

const uint8_t *object_bytes(struct object *object, elf_address address, size_t *available) {
    const struct extent *extent =
        extent_holding(&object->code, address) ? object_extent_at(object, address) : NULL;
    uint64_t size =
        extent && extent->end - address > BYTES_LEAST ? extent->end - address : BYTES_LEAST;
    struct cursor view =
        mirror_view(&object->mirror, address, size < BYTES_MOST ? size : BYTES_MOST);
    *available = cursor_left(&view);
    return view.at;
}

size_t object_read(const struct object *object, elf_address address, void *buffer, size_t size) {
    uint64_t offset = 0, left = file_locate(object->file, address, &offset);
    size = size < left ? size : left;
    return size && file_read(object->file, offset, buffer, size) ? size : 0;
}

bool object_offset_of(const struct object *object, elf_address address,
                      struct file_offset *offset) {
    return file_locate(object->file, address, &offset->value) != 0;
}

struct extents object_code(struct object *object) {
    return (struct extents){object->code.items, object->code.count};
}

elf_address object_end(const struct object *object) {
    elf_address end = 0;
    list_each (segment, &object->file->segments)
        if (segment->p_type == PT_LOAD)
            end = counter_max(end, segment->p_vaddr + segment->p_memsz);
    return end;
}
