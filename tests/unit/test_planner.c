// Plans for random functions, checked against what the CPU does when it single-steps them.
#include "unit.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "bpf/arch/arch.h"
#include "fixture.h"
#include "plan/planner.h"
#include "random_code.h"
#include "subject.h"

enum { FUNCTIONS = 500, RUNS = 8, MAX_STEPS = 1 << 14 };

// ---- Single-stepping

static gregset_t steps[MAX_STEPS];
static volatile size_t step_count;

static void record_step(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    if (step_count < MAX_STEPS)
        memcpy(steps[step_count++], ((ucontext_t *)context)->uc_mcontext.gregs, sizeof(gregset_t));
}

// The first step recorded is the function's first instruction, and the one after its last is
// `back_from_call`.
void call_stepping(uint64_t function, uint64_t decisions, uint64_t first, uint64_t second);
extern const char back_from_call[];
__asm__(".pushsection .text\n"
        "call_stepping: mov %rdi, %r10; mov %rsi, %r11; mov %rdx, %rdi; mov %rcx, %rsi\n"
        "pushf; orl $0x100, (%rsp); popf; call *%r10\n"
        "back_from_call: pushf; andl $~0x100, (%rsp); popf; ret\n"
        ".popsection");

// ---- Planning

static struct planner *plan_for(const struct subject *subject, enum ebprof_returns returns,
                                struct probe_spec *const *specs, size_t count) {
    return subject_plan(&(struct plan_input){.routines = subject->routines,
                                             .processes = &subject->analysis,
                                             .process_count = 1,
                                             .returns = returns,
                                             .requests = specs,
                                             .request_count = count});
}

// ---- One call, as the probes see it

struct call {
    const struct probe_spec *spec;
    const struct plan *plan;
    uint64_t bias;
    const greg_t *start; // When it last passed its first instruction.
    const greg_t *end;
    int entries, exits;
    bool looping, tailed, has_uretprobe, blind;
};

#define REQUIRE(condition)     \
    do {                       \
        if (!(condition))      \
            return #condition; \
    } while (0)

static const char *pass_entry(struct call *call, const struct probe *probe, const greg_t *now) {
    static const int arguments[] = {REG_RDI, REG_RSI, REG_RDX, REG_RCX, REG_R8, REG_R9};
    REQUIRE(now[REG_RSP] + probe->entry_distance == steps[0][REG_RSP]);
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        if (call->spec->arguments >> i & 1)
            REQUIRE(now[arguments[i]] == call->start[arguments[i]]);
    call->entries += !call->looping;
    call->looping = false;
    return NULL;
}

static const char *pass_probe(struct call *call, const struct probe *probe, const greg_t *now) {
    const char *fault = probe->flags & PROBE_ENTRY ? pass_entry(call, probe, now) : NULL;
    if (fault)
        return fault;
    // Before Linux 6.13 the kernel replaces whatever word is at SP, without asking.
    if (probe->flags & PROBE_URETPROBE) {
        REQUIRE(now[REG_RSP] == steps[0][REG_RSP]);
        call->has_uretprobe = true;
    }
    struct edge_action action =
        probe->edges[(probe->flags & PROBE_BRANCH) &&
                     branch_is_taken(probe->condition, (uint64_t)now[REG_EFL])];
    if (action.kind == EDGE_NONE || action.kind == EDGE_CALL)
        return NULL;
    REQUIRE(now[action.from_fp ? REG_RBP : REG_RSP] + action.distance == steps[0][REG_RSP]);
    if (action.kind == EDGE_EXIT || (action.kind == EDGE_CALLEE_EXIT && call->tailed)) {
        REQUIRE(call->entries == 1);
        REQUIRE(!call->spec->wants_result || now[REG_RAX] == call->end[REG_RAX]);
        call->exits++;
    }
    call->looping |= action.kind == EDGE_LOOP;
    call->tailed |= action.kind == EDGE_TAIL || action.kind == EDGE_BLIND_TAIL;
    call->blind |= action.kind == EDGE_BLIND_TAIL;
    return NULL;
}

static const char *replay(struct call *call, bool is_timed) {
    size_t length = 0;
    while (length < step_count && steps[length][REG_RIP] != (greg_t)back_from_call)
        length++;
    REQUIRE(length < step_count);
    call->start = steps[0];
    call->end = steps[length];
    for (size_t i = 0; i < length; i++) {
        struct code_location location = {call->spec->location.object,
                                         (uint64_t)steps[i][REG_RIP] - call->bias};
        if (location.address == call->spec->location.address)
            call->start = steps[i];
        const struct planned_probe *probe;
        HASH_FIND(hh, call->plan->probes, &location, sizeof location, probe);
        const char *fault = probe ? pass_probe(call, &probe->wire, steps[i]) : NULL;
        if (fault)
            return fault;
    }
    REQUIRE(call->entries == 1);
    REQUIRE(call->exits <= 1);
    REQUIRE(call->exits == 1 || call->has_uretprobe || call->blind || !is_timed);
    return NULL;
}

// ---- Random functions

struct trial {
    struct subject subject;
    uint64_t seed, bias;
    const struct listed *listing;
    size_t listed;
    elf_address origin;
    int planned, timed_by_exits, has_uretprobe;
};

static int compare_listed(const void *left, const void *right) {
    return ((const struct listed *)left)->offset - ((const struct listed *)right)->offset;
}

static const char *check_plan(struct trial *trial, const struct probe_spec *spec,
                              const struct plan *plan, bool is_tangled) {
    bool is_timed = true;
    for (const struct planned_probe *probe = plan->probes; probe; probe = probe->hh.next) {
        struct listed key = {(int32_t)(probe->location.address - trial->origin), 0};
        const struct listed *instruction =
            bsearch(&key, trial->listing, trial->listed, sizeof key, compare_listed);
        REQUIRE(instruction && !instruction->refused);
        is_timed &= !(probe->wire.flags & PROBE_NO_RETURN);
    }
    if (spec->skipped)
        return NULL;
    REQUIRE(is_timed || is_tangled);
    trial->planned++;
    for (int run = 0; run < RUNS; run++) {
        step_count = 0;
        call_stepping(trial->bias + spec->location.address, random_next(&trial->seed) >> 52,
                      random_below(&trial->seed, 3) - 1, random_below(&trial->seed, 3) - 1);
        struct call call = {.spec = spec, .plan = plan, .bias = trial->bias};
        const char *fault = replay(&call, is_timed);
        if (fault)
            return fault;
        trial->timed_by_exits += call.exits;
        trial->has_uretprobe += call.has_uretprobe;
    }
    return NULL;
}

static bool try_function(struct trial *trial, int number, bool is_tangled) {
    char name[16];
    snprintf(name, sizeof name, "f%d", number);
    struct object *object = trial->subject.object;
    struct probe_spec spec = {.location = {object, fixture_address(object, name)}, .row = 1};
    spec.arguments = random_below(&trial->seed, 2) ? 0 : random_below(&trial->seed, 64);
    spec.wants_result = !random_below(&trial->seed, 3);
    // Half of the plans are for the exits; the others are left to the verdicts, or insist on
    // uretprobes.
    enum ebprof_returns returns = random_below(&trial->seed, 2)   ? EBPROF_RETURNS_SITES
                                  : random_below(&trial->seed, 4) ? EBPROF_RETURNS_AUTO
                                                                  : EBPROF_RETURNS_TRAMPOLINE;
    struct planner *planner = plan_for(&trial->subject, returns, &(struct probe_spec *){&spec}, 1);
    const char *fault = check_plan(trial, &spec, planner_plan(planner), is_tangled);
    if (fault)
        print_error("%s (%s) breaks %s\n", name, spec.method, fault);
    planner_free(planner);
    return !fault;
}

static void each_call_passes_one_entry_and_one_exit(void **state) {
    (void)state;
    const char *chosen = getenv("SEED");
    struct trial trial = {.seed = chosen ? strtoull(chosen, NULL, 0) : 4};
    bool is_tangled[FUNCTIONS];
    random_code_write("random.s", trial.seed, FUNCTIONS, is_tangled);
    fixture_shell("gcc -shared -nostdlib random.s -o random.so");
    void *library = dlopen("./random.so", RTLD_NOW);
    assert_non_null(library);
    trial.subject = subject_open("random.so");
    trial.origin = fixture_address(trial.subject.object, "helper");
    trial.bias = (uint64_t)dlsym(library, "f0") - fixture_address(trial.subject.object, "f0");
    trial.listing = dlsym(library, "listing");
    while (trial.listing[trial.listed].offset >= 0)
        trial.listed++;

    struct sigaction action = {.sa_sigaction = record_step, .sa_flags = SA_SIGINFO};
    assert_int_equal(sigaction(SIGTRAP, &action, NULL), 0);
    int faults = 0;
    for (int number = 0; number < FUNCTIONS; number++)
        faults += !try_function(&trial, number, is_tangled[number]);
    subject_close(&trial.subject);
    dlclose(library);
    assert_int_equal(faults, 0);
    assert_in_range(trial.planned, FUNCTIONS * 9 / 10, FUNCTIONS);
    assert_true(trial.timed_by_exits > FUNCTIONS * RUNS / 2 &&
                trial.has_uretprobe > FUNCTIONS * RUNS / 10);
}

// ---- Real code

static void every_probe_in_libc_is_an_instruction_to_objdump(void **state) {
    (void)state;
    struct link_map *libc = NULL;
    assert_int_equal(dlinfo(dlopen("libc.so.6", RTLD_NOW), RTLD_DI_LINKMAP, &libc), 0);
    struct subject subject = subject_open(libc->l_name);
    struct extents extents = object_extents(subject.object);
    struct probe_spec *requests = calloc(extents.count, sizeof *requests);
    struct probe_spec **pointers = calloc(extents.count, sizeof(struct probe_spec *));
    for (size_t i = 0; i < extents.count; i++) {
        requests[i] = (struct probe_spec){{subject.object, extents.items[i].start}, .row = 1};
        pointers[i] = &requests[i];
    }
    struct planner *planner = plan_for(&subject, EBPROF_RETURNS_SITES, pointers, extents.count);
    assert_true(extents.count > 2000 && HASH_COUNT(planner_plan(planner)->probes) > extents.count);
    FILE *file = fopen("sites", "we");
    assert_non_null(file);
    for (const struct planned_probe *probe = planner_plan(planner)->probes; probe;
         probe = probe->hh.next)
        fprintf(file, "%" PRIx64 ":\n", probe->location.address);
    assert_int_equal(fclose(file), 0);
    planner_free(planner);
    free(requests);
    free(pointers);
    subject_close(&subject);
    fixture_shell("objdump -d --no-show-raw-insn %s | awk 'NR == FNR {left[$1]; next} "
                  "$2 !~ /^(lock|notrack|syscall|hlt|ud2|int3|v.*|.bad.)$/ {delete left[$1]} "
                  "END {for (site in left) {print site; status = 1}; exit status}' sites -",
                  libc->l_name);
}

#define CPU_SAYS(condition, name)                                                          \
    __asm__("lea -128(%%rsp), %%rsp; push %1; popf; set" name " %0; lea 128(%%rsp), %%rsp" \
            : "=q"(taken)                                                                  \
            : "r"(flags)                                                                   \
            : "cc");                                                                       \
    assert_int_equal(branch_is_taken(condition, flags), taken)

static void branches_go_the_way_of_the_cpu(void **state) {
    (void)state;
    enum { ARITHMETIC_FLAGS = 0x8d5 };
    for (uint64_t flags = 0; flags <= ARITHMETIC_FLAGS; flags++) {
        uint8_t taken;
        if (flags & ~(uint64_t)ARITHMETIC_FLAGS)
            continue;
        CPU_SAYS(0, "o");
        CPU_SAYS(1, "no");
        CPU_SAYS(2, "b");
        CPU_SAYS(3, "ae");
        CPU_SAYS(4, "e");
        CPU_SAYS(5, "ne");
        CPU_SAYS(6, "be");
        CPU_SAYS(7, "a");
        CPU_SAYS(8, "s");
        CPU_SAYS(9, "ns");
        CPU_SAYS(10, "p");
        CPU_SAYS(11, "np");
        CPU_SAYS(12, "l");
        CPU_SAYS(13, "ge");
        CPU_SAYS(14, "le");
        CPU_SAYS(15, "g");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_passes_one_entry_and_one_exit),
        cmocka_unit_test(every_probe_in_libc_is_an_instruction_to_objdump),
        cmocka_unit_test(branches_go_the_way_of_the_cpu),
    };
    return cmocka_run_group_tests(tests, fixture_enter, fixture_leave);
}
