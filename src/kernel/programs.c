#include "kernel/programs.h"

#include <bpf/bpf.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "kernel/cause_maps.h"
#include "kernel/features.h"
#include "kernel/fetch_maps.h"
#include "kernel/heap_maps.h"
#include "kernel/map.h"
#include "kernel/python_call_maps.h"
#include "kernel/silence.h"
#include "kernel/skeleton.h"
#include "kernel/stack_maps.h"

enum {
    SETTLING_US = 2000,
    OCTAVES_PER_ROW = 16,
    MIN_OCTAVES = 1 << 16,
    MAX_SHARDED_OCTAVES = 1 << 16,
    MAX_OCTAVES = 1 << 21,
    MAX_CATEGORIES = 1 << 18,
    MAX_TREE_NODES = 1 << 17,
    MAX_SHARES = 1 << 17,
    MAX_RETURN_SITES = 1 << 18,
    MAX_POINT_TABLES = 1 << 16,
    MAX_PROCESSES = 1 << 16,
    LISTED_PROCESSES = 1 << 12,
};

static uint32_t power_of_two_from(uint32_t least) {
    uint32_t power = 1;
    while (power < least && power < 1U << 31)
        power *= 2;
    return power;
}

static int open_skeleton(struct programs *programs, struct ebprof_error *error) {
    struct profiler_bpf *skeleton = NULL;
    silence_begin();
#ifndef __clang_analyzer__ // It cannot see that libbpf frees what the skeleton allocates.
    skeleton = profiler_bpf__open();
#endif
    int status = -errno;
    silence_end();
    if (!skeleton)
        return fail(error, status, "cannot open the BPF programs: %s", strerror(-status));
    programs->skeleton = skeleton;
    programs->settings = &skeleton->rodata->settings;
    skeleton->rodata->page_bits = (uint32_t)__builtin_ctz((unsigned)getpagesize());
    // The kernel puts these bytes on the first stack, which is at the top of the address space.
    skeleton->rodata->address_mask = UINT64_MAX >> __builtin_clzll(getauxval(AT_RANDOM));
    heap_maps_configure(programs, (struct heap_limits){0}, (struct heap_settings){0});
    stack_maps_configure(programs, 0);
    return 0;
}

int programs_new(const struct features *features, struct programs **made,
                 struct ebprof_error *error) {
    struct programs *programs = *made = calloc(1, sizeof *programs);
    if (!programs || !(programs->closer = closer_new()))
        return fail_memory(error);
    programs->features = *features;
    struct stat pid_namespace;
    if (stat("/proc/self/ns/pid", &pid_namespace) != 0)
        return fail(error, -errno, "cannot read /proc/self: mount /proc for this PID namespace");
    int status = open_skeleton(programs, error), cpus = libbpf_num_possible_cpus();
    if (status < 0)
        return status;
    programs->settings->pid_namespace = (uint32_t)pid_namespace.st_ino;
    programs->settings->own_pid = (uint32_t)getpid();
    programs->settings->performs_returns = features->writes_registers;
    programs->settings->shards =
        cpus < 1 || cpus > MAX_SHARDS ? MAX_SHARDS : power_of_two_from((uint32_t)cpus);
    return 0;
}

struct settings *programs_settings(const struct programs *programs) {
    return programs->settings;
}

static uint32_t counter_count(const struct settings *settings) {
    return 2 * settings->shards * settings->row_capacity;
}

static uint32_t at_most(uint64_t value, uint32_t limit) {
    return value < limit ? (uint32_t)value : limit;
}

static void extend_values(struct bpf_map *map, uint32_t bytes) {
    bpf_map__set_value_size(map, bpf_map__value_size(map) + bytes);
}

static void size_maps(struct programs *programs, const struct program_sizes *sizes) {
    struct settings *settings = programs->settings;
    __auto_type maps = &programs->skeleton->maps;
    // So that no two CPUs' counters share a cache line.
    settings->row_capacity = (sizes->rows + 7) & ~7U;
    settings->max_sharded_octaves = MAX_SHARDED_OCTAVES;
    programs->probe_capacity = sizes->probes;
    uint32_t categories = at_most((uint64_t)settings->max_categories * sizes->rows, MAX_CATEGORIES);
    if (!settings->fetch_args)
        categories = 0;
    uint64_t octaves = (uint64_t)sizes->rows * OCTAVES_PER_ROW + (uint64_t)categories * 2;
    octaves = MAX_SHARDED_OCTAVES + (octaves < MIN_OCTAVES ? MIN_OCTAVES : octaves);

    bpf_map__set_max_entries(maps->probes, sizes->probes);
    bpf_map__set_max_entries(maps->probe_hits, sizes->probes);
    bpf_map__set_max_entries(maps->point_tables, at_most(sizes->probes, MAX_POINT_TABLES));
    bpf_map__set_max_entries(maps->return_sites, at_most(sizes->probes, MAX_RETURN_SITES));
    bpf_map__set_max_entries(maps->rows, settings->row_capacity);
    bpf_map__set_max_entries(maps->counters, counter_count(settings));
    bpf_map__set_max_entries(maps->octaves, at_most(octaves, MAX_OCTAVES));
    bpf_map__set_max_entries(maps->categories, categories ? categories : 1);
    bpf_map__set_max_entries(maps->shares, settings->shares ? MAX_SHARES : 1);
    bpf_map__set_max_entries(maps->tree_nodes, settings->tree ? MAX_TREE_NODES : 1);
    uint32_t processes = sizes->many_processes ? MAX_PROCESSES : LISTED_PROCESSES;
    bpf_map__set_max_entries(maps->processes, processes);
    bpf_map__set_max_entries(maps->python_processes, processes);
    bpf_map__set_max_entries(maps->with_strays, processes);
    // Also while the heap is off, so that open calls outlast its being switched on.
    extend_values(maps->frame_slots, sizeof(struct heap_frame));
    extend_values(maps->spilled_frames, sizeof(struct heap_frame));
    uint32_t page = (uint32_t)sysconf(_SC_PAGESIZE);
    programs->ring_bytes = power_of_two_from(sizes->ring_bytes < page ? page : sizes->ring_bytes);
    bpf_map__set_max_entries(maps->events, programs->ring_bytes);
}

bool programs_take_uretprobes(const struct programs *programs) {
    return programs->settings->heap || programs->sizes.uretprobes;
}

static void choose_programs(struct programs *programs) {
    __auto_type all = &programs->skeleton->progs;
    const struct features *features = &programs->features;
    // To verify one of these is a third of the time to attach.
    bool returns = programs_take_uretprobes(programs);
    bpf_program__set_autoload(all->on_return, returns && !features->session_probes);
    bpf_program__set_autoload(all->on_session, returns && features->session_probes);
    struct bpf_program *probes[] = {all->on_probe, all->on_return, all->on_session};
    for (size_t i = 0; i < sizeof probes / sizeof(struct bpf_program *); i++) {
        bpf_program__set_autoattach(probes[i], false);
        int type = probes[i] == all->on_session ? ATTACH_UPROBE_SESSION : ATTACH_UPROBE_MULTI;
        if (features->multi_links)
            bpf_program__set_expected_attach_type(probes[i], type);
    }
}

static void *share_map(const struct bpf_map *map) {
    void *memory = mmap(NULL, (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map),
                        PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static int find_parts(struct programs *programs) {
    struct profiler_bpf *skeleton = programs->skeleton;
    const struct bpf_map *maps[MAP_COUNT] = {
        [MAP_PROBES] = skeleton->maps.probes,
        [MAP_POINT_TABLES] = skeleton->maps.point_tables,
        [MAP_OCTAVES] = skeleton->maps.octaves,
        [MAP_CATEGORIES] = skeleton->maps.categories,
        [MAP_SHARES] = skeleton->maps.shares,
        [MAP_TREE] = skeleton->maps.tree_nodes,
        [MAP_PROCESSES] = skeleton->maps.processes,
        [MAP_RETURN_SITES] = skeleton->maps.return_sites,
        [MAP_STOP_SIGNALS] = skeleton->maps.stop_signals,
        [MAP_STOP_ENDS] = skeleton->maps.stop_ends,
        [MAP_EXIT_CHECKS] = skeleton->maps.exit_checks,
        [MAP_POINTER_CALLS] = skeleton->maps.pointer_calls,
        [MAP_EVENTS] = skeleton->maps.events,
        [MAP_CONTROL_EVENTS] = skeleton->maps.control_events,
    };
    for (int i = 0; i < MAP_COUNT; i++)
        programs->maps[i] = bpf_map__fd(maps[i]);
    programs->on_probe = bpf_program__fd(skeleton->progs.on_probe);
    programs->on_return = bpf_program__fd(skeleton->progs.on_return);
    programs->on_session = bpf_program__fd(skeleton->progs.on_session);
    if (programs->control)
        return 0;
    programs->control = &skeleton->bss->control;
    programs->losses = skeleton->bss->losses;
    programs->rows = share_map(skeleton->maps.rows);
    programs->counters = share_map(skeleton->maps.counters);
    programs->probe_hits = share_map(skeleton->maps.probe_hits);
    return programs->rows && programs->counters && programs->probe_hits ? 0 : -ENOMEM;
}

// Every map is kept, but for the settings and those that were too small to be of use.
static int reuse_maps(const struct profiler_bpf *from, const struct profiler_bpf *to) {
    int status = 0;
    for (int i = 0; status == 0 && i < from->skeleton->map_cnt; i++) {
        struct bpf_map *old = *from->skeleton->maps[i].map, *new = *to->skeleton->maps[i].map;
        bool was_unused = !bpf_map__autocreate(old) ||
                          (bpf_map__max_entries(old) == 1 && bpf_map__max_entries(new) > 1);
        if (!was_unused && !(bpf_map__map_flags(old) & BPF_F_RDONLY_PROG) &&
            bpf_map__value_size(old) == bpf_map__value_size(new))
            status = bpf_map__reuse_fd(new, bpf_map__fd(old));
    }
    return status;
}

// `old` is NULL the first time.
static int load(struct programs *programs, const struct profiler_bpf *old,
                struct ebprof_error *error) {
    size_maps(programs, &programs->sizes);
    choose_programs(programs);
    cause_maps_configure(programs);
    python_call_maps_configure(programs);
    fetch_maps_configure(programs);
    silence_begin();
    int status = old ? reuse_maps(old, programs->skeleton) : 0;
    if (status == 0)
        status = profiler_bpf__load(programs->skeleton);
    if (status == 0)
        status = profiler_bpf__attach(programs->skeleton);
    silence_end();
    if (status == 0)
        status = find_parts(programs);
    if (status == -EMFILE || status == -ENFILE)
        return fail(error, status, "cannot load the BPF programs (%s); raise `ulimit -n`",
                    strerror(-status));
    if (status == -ENOMEM)
        return fail(error, status,
                    "the kernel has no memory for ebprof's maps: free some, or lower the limits");
    // libbpf looks in the modules for a type that the kernel lacks, which takes this capability.
    if (status == -EPERM && !has_capability(CAP_SYS_ADMIN))
        return fail(error, status,
                    "no permission to load the BPF programs on this kernel: run ebprof as root, or "
                    "give it CAP_SYS_ADMIN");
    if (status < 0)
        return fail(error, status,
                    "the kernel refused ebprof's BPF programs (%s); run `ebprof doctor`, or "
                    "set EBPROF_DEBUG=1 for the kernel's reason",
                    strerror(-status));
    return 0;
}

int programs_load(struct programs *programs, const struct program_sizes *sizes,
                  struct ebprof_error *error) {
    programs->sizes = *sizes;
    return load(programs, NULL, error);
}

// Each hook gets the new program before it loses the old. If that fails, the old stays.
static void replace_hooks(struct profiler_bpf *old, struct profiler_bpf *new) {
    silence_begin();
    for (int i = 0; i < old->skeleton->prog_cnt; i++) {
        struct bpf_link **from = old->skeleton->progs[i].link, **to = new->skeleton->progs[i].link;
        if (*from && !*to)
            *to = bpf_program__attach(*new->skeleton->progs[i].prog);
        if (*to)
            bpf_link__destroy(*from);
        else
            *to = *from;
        *from = NULL;
    }
    silence_end();
}

int programs_reload(struct programs *programs, void (*configure)(void *context), void *context,
                    struct ebprof_error *error) {
    struct profiler_bpf *old = programs->skeleton;
    if (!list_push(&programs->replaced, old))
        return fail_memory(error);
    int status = open_skeleton(programs, error);
    if (status == 0) {
        *programs->settings = old->rodata->settings;
        configure(context);
        status = load(programs, old, error);
    }
    if (status == 0) {
        replace_hooks(old, programs->skeleton);
        return 0;
    }
    if (programs->skeleton != old)
        profiler_bpf__destroy(programs->skeleton);
    programs->skeleton = old;
    programs->settings = &old->rodata->settings;
    programs->replaced.count--;
    return status;
}

size_t programs_wait_detached(struct programs *programs, int timeout_ms) {
    return closer_wait(programs->closer, timeout_ms);
}

int programs_each(const struct programs *programs, enum map_name map, map_visit_fn *visit,
                  void *context) {
    return map_each(programs->maps[map], visit, context);
}

int programs_drain(const struct programs *programs, enum map_name map, map_visit_fn *take,
                   void *context) {
    return map_delete_if(programs->maps[map], take, context);
}

void programs_free(struct programs *programs) {
    if (!programs)
        return;
    closer_free(programs->closer);
    if (programs->rows)
        munmap((void *)programs->rows, programs->settings->row_capacity * sizeof(struct row));
    if (programs->probe_hits)
        munmap((void *)programs->probe_hits,
               programs->probe_capacity * sizeof *programs->probe_hits);
    if (programs->counters)
        munmap((void *)programs->counters,
               counter_count(programs->settings) * sizeof(struct counters));
    profiler_bpf__destroy(programs->skeleton);
    list_each (old, &programs->replaced)
        profiler_bpf__destroy(*old);
    list_free(&programs->replaced);
    free(programs);
}

volatile struct counters *counter_bank(const struct programs *programs, uint32_t epoch) {
    return programs->counters + (size_t)(epoch & 1) * counter_count(programs->settings) / 2;
}

// Where a map keeps its EPOCH_ROW: at this offset in the key, or in the value.
struct epoch_field {
    enum map_name map;
    bool in_value;
    size_t offset;
    uint32_t epoch;
};

static bool is_of_old_epoch(const void *key, const void *value, void *context) {
    const struct epoch_field *field = context;
    uint32_t epoch_row;
    memcpy(&epoch_row, (const char *)(field->in_value ? value : key) + field->offset,
           sizeof epoch_row);
    return epoch_row - EPOCH_ROW(field->epoch, 0) >= MAX_ROWS;
}

void programs_reset(struct programs *programs) {
    uint32_t epoch = programs->control->epoch + 1;
    memset((void *)counter_bank(programs, epoch), 0,
           counter_count(programs->settings) / 2 * sizeof(struct counters));
    // Tickets are IDs, so they must be back at 0 before the new epoch hands any out. The old epoch
    // may take a few more meanwhile, which only skips some IDs.
    for (uint32_t row = 0; row < programs->settings->row_capacity; row++) {
        programs->rows[row].category_tickets = 0;
        programs->rows[row].slow_floor_ns = 0;
    }
    __atomic_store_n(&programs->control->epoch, epoch, __ATOMIC_RELEASE);
    for (int loss = 0; loss < LOSS_KINDS; loss++)
        programs->losses[loss] = 0;
    programs->skeleton->bss->sharded_octaves = 0;
}

void programs_sweep(struct programs *programs) {
    uint32_t epoch = programs->control->epoch;
    // A program that is running may still hold an old entry, whose memory would be reused at once.
    usleep(SETTLING_US);
    struct epoch_field fields[] = {
        {MAP_OCTAVES, false, offsetof(struct octave_key, epoch_row), epoch},
        {MAP_CATEGORIES, false, offsetof(struct category_key, epoch_row), epoch},
        {MAP_SHARES, false, offsetof(struct share_key, epoch_row), epoch},
        {MAP_TREE, true, offsetof(struct tree_node, epoch_row), epoch},
    };
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        map_delete_if(programs->maps[fields[i].map], is_of_old_epoch, &fields[i]);
}
