// Seeded random histories of calls, replayed through the open calls and through a model that
// knows each real stack. Every return's times must agree to the nanosecond.
#include "unit.h"

#include "base/list.h"
#include "open_calls_driver.h"

enum { THREADS = 3, MAX_STACKS = 6, MAX_DEPTH = 1600, ROWS = 12, UNPROBED = 0, HISTORIES = 12 };
enum { ADDRESS_SPACE = 1, OTHER_ADDRESS_SPACE = 0x5a5a5a5a, OTHER_FRAMES = 300 };

struct scenario {
    enum stack_kind kind;
    int stacks, steps;
    size_t depth; // Around which the stacks hover.
    unsigned slots, spill_limit;
    int attach_step;
    bool uretprobe, unwinds, signals, verifies_callers;
    bool without_loops;
    bool only_counts; // The links between calls may be lost.
};

struct call {
    __u32 row;
    __u64 position;
    bool has_frame, by_tail_jump, on_signal_stack;
    __u64 start; // By its stack's own clock, which stops during probes.
    __u64 callees_ns, recursive_ns;
};

struct stack {
    struct memory memory, signal_memory;
    __u64 origin, probes_ns;
    struct call calls[MAX_DEPTH];
    size_t depth;
};

static struct history {
    struct scenario scenario;
    uint64_t seed;
    bool attached;
    struct cursor cursors[THREADS], *cursor;
    struct stack stacks[MAX_STACKS], *stack;
    size_t returns, unwound, without_frame, deepest;
} history;

static __u64 below(__u64 limit) {
    return random_below(&history.seed, limit);
}

static struct call *innermost(void) {
    return history.stack->depth ? &history.stack->calls[history.stack->depth - 1] : NULL;
}

static bool has_uretprobe(__u32 row) {
    return history.scenario.uretprobe && row % 3 == 1;
}

static bool is_probed(const struct call *call) {
    return history.attached && call->row != UNPROBED;
}

static __u64 own_clock(void) {
    return machine.clock - history.stack->probes_ns;
}

// Readies the cursor for a hit, which the stack's own clock will leave out.
static struct cursor *hit_at(const struct call *call) {
    history.cursor->position = call->position;
    history.stack->probes_ns += HIT_NS;
    return history.cursor;
}

// ---- The model

static void enter(struct call call) {
    if (is_probed(&call)) {
        const struct call *jumper = call.by_tail_jump ? innermost() : NULL;
        enum arrival arrival =
            hit_entry(hit_at(&call), call.row, has_uretprobe(call.row), &call.has_frame);
        assert_int_not_equal(arrival, ARRIVED_BY_LOOP);
        if (!jumper || jumper->has_frame)
            assert_int_equal(arrival, jumper ? ARRIVED_BY_TAIL_JUMP : ARRIVED_BY_CALL);
        history.without_frame += !call.has_frame;
    }
    call.start = own_clock();
    history.stack->calls[history.stack->depth++] = call;
    if (history.stack->depth > history.deepest)
        history.deepest = history.stack->depth;
}

// Pops a call, and gives its caller, and the nearest call of its row, the time that is not theirs.
static void pop(__u64 callees_ns, __u64 recursive_ns) {
    struct stack *stack = history.stack;
    __u32 row = stack->calls[--stack->depth].row;
    if (innermost())
        innermost()->callees_ns += callees_ns;
    for (size_t i = stack->depth; recursive_ns && i-- > 0;) {
        if (stack->calls[i].row == row) {
            stack->calls[i].recursive_ns += recursive_ns;
            break;
        }
    }
}

static void pop_untimed(void) {
    pop(innermost()->callees_ns, innermost()->recursive_ns);
}

// ---- What a program does

static void make_call(bool is_handler) {
    const struct call *caller = innermost();
    struct stack *stack = history.stack;
    struct call call = {.row = below(4) ? 1 + below(below(2) ? 3 : ROWS) : UNPROBED,
                        .on_signal_stack = is_handler || (caller && caller->on_signal_stack)};
    __u64 from = is_handler ? stack->signal_memory.top
                 : caller   ? caller->position
                            : stack->memory.top - stack->origin;
    call.position = from - 16 * (1 + below(below(8) ? 3 : 36));
    // A frame's other words may or may not overwrite what was there.
    for (__u64 at = call.position + 8; below(2) && at < from; at += 8)
        *word_at(at + stack->origin) = 0;
    *word_at(call.position + stack->origin) = 0x400000 + 16 * call.row + below(2);
    enter(call);
}

static void jump_to_tail(void) {
    const struct call *call = innermost();
    if (call->row == UNPROBED)
        return;
    if (is_probed(call) && !has_uretprobe(call->row))
        hit_tail_jump(hit_at(call));
    enter((struct call){1 + below(ROWS), call->position, .by_tail_jump = true,
                        .on_signal_stack = call->on_signal_stack});
}

static void loop_to_entry(void) {
    const struct call *call = innermost();
    // With no room to note a loop, it counts as a call that was not timed.
    if (!is_probed(call) || has_uretprobe(call->row) || history.scenario.spill_limit < MAX_DEPTH)
        return;
    bool opened;
    hit_loop(hit_at(call));
    assert_int_equal(hit_entry(hit_at(call), call->row, false, &opened), ARRIVED_BY_LOOP);
}

static void make_return(void) {
    static struct timing timings[MAX_DEPTH];
    __u64 now = own_clock();
    size_t count = is_probed(innermost()) ? hit_exit(hit_at(innermost()), timings) : 0, used = 0;
    for (bool goes_on = true; goes_on;) {
        const struct call *call = innermost();
        goes_on = call->by_tail_jump;
        if (!call->has_frame) {
            pop_untimed();
            continue;
        }
        assert_true(used < count);
        const struct timing *timing = &timings[used++];
        __u64 duration_ns = now - call->start;
        if (history.scenario.only_counts) {
            assert_true(timing->duration_ns >= duration_ns);
        } else {
            assert_int_equal(timing->duration_ns, duration_ns);
            assert_int_equal(timing->callees_ns, call->callees_ns);
            assert_int_equal(timing->recursive_ns, call->recursive_ns);
        }
        pop(duration_ns, duration_ns);
    }
    assert_int_equal(used, count);
    history.returns += count;
}

// As an exception or longjmp does.
static void unwind(void) {
    for (__u64 count = 1 + below(6); count > 0 && innermost();) {
        count -= !innermost()->by_tail_jump;
        history.unwound += innermost()->has_frame;
        pop_untimed();
    }
}

static void move_goroutine_stack(void) {
    __u64 distance = (1 + below(8)) * STACK_BYTES;
    history.stack->memory.top += distance;
    history.stack->origin += distance;
    history.cursor->origin = history.stack->origin;
}

// The first stacks are the threads' own. Any thread may run one of the others.
static void run_stack(size_t number) {
    enum stack_kind kind = history.scenario.kind;
    bool is_own = kind != STACK_GOROUTINE && number < THREADS;
    history.stack = &history.stacks[number];
    history.cursor = &history.cursors[is_own ? number : below(THREADS)];
    history.cursor->kind = is_own && kind == STACK_FIBER ? STACK_SWITCHING : kind;
    history.cursor->stack = kind == STACK_GOROUTINE ? mix(ADDRESS_SPACE, number) : ADDRESS_SPACE;
    history.cursor->origin = history.stack->origin;
    machine.stack = &history.stack->memory;
    machine.signal_stack = &history.stack->signal_memory;
}

static void take_step(void) {
    const struct scenario *scenario = &history.scenario;
    size_t depth = history.stack->depth;
    __u64 choice = below(100);
    machine.clock += 1 + below(1000);
    if (!depth || (choice < (depth < scenario->depth ? 60 : 25) && depth < MAX_DEPTH))
        make_call(scenario->signals && !below(20) && !(depth && innermost()->on_signal_stack));
    else if (choice < 85 || depth == MAX_DEPTH)
        make_return();
    else if (choice < 90)
        jump_to_tail();
    else if (choice < 93 && !scenario->without_loops)
        loop_to_entry();
    else if (choice < 95 && scenario->unwinds)
        unwind();
    else if (choice < 96 && scenario->kind == STACK_GOROUTINE)
        move_goroutine_stack();
    else
        run_stack(below(scenario->stacks));
}

// ---- Histories

static size_t frames_held(void) {
    size_t held = HASH_COUNT(frame_store.spill), spilled = 0;
    for (size_t i = 0; i < FRAME_SLOTS; i++) {
        held += frame_store.slots[i].frame.key != 0;
        spilled += frame_store.slots[i].spilled;
    }
    assert_int_equal(spilled, HASH_COUNT(frame_store.spill));
    return held;
}

static void begin_history(struct scenario scenario, uint64_t seed) {
    memset(&history, 0, sizeof history);
    history.scenario = scenario;
    history.seed = seed;
    frame_store_reset(scenario.slots, scenario.spill_limit);
    machine.verifies_callers = scenario.verifies_callers;
    for (__u32 i = 0; i < THREADS; i++)
        history.cursors[i] = (struct cursor){.address_space = ADDRESS_SPACE, .tid = 100 + i};
    for (__u64 i = 0; i < MAX_STACKS; i++) {
        struct stack *stack = &history.stacks[i];
        stack->memory.top = (i + 1) << 36;
        stack->signal_memory.top = stack->memory.top + (i % 2 ? 1 : -1) * (1LL << 30);
        stack->origin = scenario.kind == STACK_GOROUTINE ? stack->memory.top - (1ULL << 62) : 0;
    }
    run_stack(0);
}

// The process ends with calls open, beside another whose frames must stay.
static void end_process(void) {
    struct cursor other = {.address_space = OTHER_ADDRESS_SPACE};
    size_t others = 0;
    for (__u64 i = 0; i < OTHER_FRAMES; i++)
        others += frame_claim(&other, frame_key(OTHER_ADDRESS_SPACE, i)) != NULL;
    bool has_strays = false;
    for (size_t i = 0; i < THREADS; i++)
        has_strays |= frames_release_thread(&history.cursors[i]);
    const struct scenario *scenario = &history.scenario;
    if (scenario->without_loops)
        assert_int_equal(has_strays, scenario->kind != STACK_THREAD || scenario->unwinds);
    if (has_strays)
        frames_release_process(ADDRESS_SPACE);
    assert_int_equal(frames_held(), others);
}

static void replay(struct scenario scenario) {
    scenario.stacks = scenario.stacks ?: THREADS;
    scenario.steps = scenario.steps ?: 6000;
    scenario.depth = scenario.depth ?: 12;
    scenario.slots = scenario.slots ?: FRAME_SLOTS;
    scenario.spill_limit = scenario.spill_limit ?: 1 << 18;
    for (uint64_t seed = 0; seed < HISTORIES; seed++) {
        scenario.verifies_callers = seed % 2;
        begin_history(scenario, seed);
        for (int step = 0; step < scenario.steps; step++) {
            history.attached = step >= scenario.attach_step;
            take_step();
        }
        for (int number = 0; number < scenario.stacks; number++)
            for (run_stack(number); innermost();)
                make_return();
        assert_true(history.returns > (size_t)scenario.steps / 20);
        assert_true(history.deepest >= scenario.depth);
        // An unwound call's frame stays until its position is used again.
        assert_in_range(frames_held(), 0, history.unwound);
        assert_int_equal(history.without_frame > 0, scenario.spill_limit < MAX_DEPTH);
        for (int step = 0; step < scenario.steps / 10; step++)
            take_step();
        end_process();
    }
    frame_store_reset(FRAME_SLOTS, 0);
}

static void threads_with_tail_calls_and_loops(void **state) {
    (void)state;
    replay((struct scenario){STACK_THREAD, .uretprobe = true});
}

static void recursion_past_a_thousand_deep(void **state) {
    (void)state;
    replay((struct scenario){STACK_THREAD, .stacks = 1, .depth = 1200});
    replay((struct scenario){STACK_GOROUTINE, .stacks = 1, .depth = 1200});
}

static void exceptions_and_longjmp(void **state) {
    (void)state;
    replay((struct scenario){STACK_THREAD, .uretprobe = true, .unwinds = true});
}

static void handlers_on_signal_stacks(void **state) {
    (void)state;
    replay((struct scenario){STACK_THREAD, .signals = true});
}

static void longjmp_out_of_handlers(void **state) {
    (void)state;
    replay((struct scenario){STACK_THREAD, .signals = true, .unwinds = true});
}

static void fibers_that_move_between_threads(void **state) {
    (void)state;
    replay((struct scenario){STACK_FIBER, .stacks = MAX_STACKS, .depth = 80});
}

// A frame beneath a fiber's may be a neighbour's, so what an unwound call knew is not handed on.
static void exceptions_on_fibers(void **state) {
    (void)state;
    replay((struct scenario){STACK_FIBER, .stacks = MAX_STACKS, .depth = 80, .unwinds = true,
                             .only_counts = true});
}

static void goroutines_that_move_grow_and_panic(void **state) {
    (void)state;
    replay((struct scenario){STACK_GOROUTINE, .stacks = MAX_STACKS});
    replay((struct scenario){STACK_GOROUTINE, .stacks = MAX_STACKS, .unwinds = true});
}

static void keys_that_collide(void **state) {
    (void)state;
    replay((struct scenario){STACK_THREAD, .slots = 4, .uretprobe = true, .unwinds = true});
    replay((struct scenario){STACK_FIBER, .slots = 4, .stacks = MAX_STACKS});
}

static void a_full_table_costs_only_the_calls_that_do_not_fit(void **state) {
    (void)state;
    replay((struct scenario){STACK_THREAD, .slots = 8, .spill_limit = 16});
}

static void attaching_while_calls_are_under_way(void **state) {
    (void)state;
    replay((struct scenario){STACK_THREAD, .depth = 60, .attach_step = 1500});
    replay((struct scenario){STACK_GOROUTINE, .depth = 60, .attach_step = 1500});
}

static void only_a_process_with_strays_is_searched_for(void **state) {
    (void)state;
    replay((struct scenario){STACK_THREAD, .without_loops = true, .uretprobe = true});
    replay((struct scenario){STACK_THREAD, .without_loops = true, .unwinds = true});
    replay((struct scenario){STACK_GOROUTINE, .without_loops = true, .stacks = MAX_STACKS});
}

// Another process has taken the slot, and has not yet written the owner.
static void a_slot_that_changes_hands_is_not_swept(void **state) {
    (void)state;
    frame_store_reset(1, 0);
    __u64 key = frame_key(ADDRESS_SPACE, 8), other_key = frame_key(OTHER_ADDRESS_SPACE, 8);
    frame_claim(&(struct cursor){.address_space = ADDRESS_SPACE}, key);
    frame_release(key);
    frame_store.slots[0].frame.key = other_key;
    frames_release_process(ADDRESS_SPACE);
    assert_non_null(frame_find(other_key));
}

// The links at an instruction fire from the newest to the oldest. The set changes between hits, as
// changes begin, commit and roll back.
static void only_the_newest_link_takes_each_hit(void **state) {
    (void)state;
    enum { GENERATIONS = 4, HITS = 4000 };
    struct cursor cursor = {0};
    uint64_t seed = 1;
    for (int hit = 0; hit < HITS; hit++) {
        // Generation 0 stays throughout, as the link that a failed change falls back on.
        __u64 links = random_below(&seed, 1 << GENERATIONS) | 1, ip = random_below(&seed, 2);
        for (int generation = GENERATIONS - 1; generation >= 0; generation--)
            if (links >> generation & 1)
                assert_int_equal(cursor_takes_hit(&cursor, ip, (__u32)generation),
                                 links >> generation == 1);
    }
    assert_true(cursor_takes_hit(&cursor, 8, 5));
    assert_true(cursor_takes_hit(&cursor, 16, 4));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_with_tail_calls_and_loops),
        cmocka_unit_test(recursion_past_a_thousand_deep),
        cmocka_unit_test(exceptions_and_longjmp),
        cmocka_unit_test(handlers_on_signal_stacks),
        cmocka_unit_test(longjmp_out_of_handlers),
        cmocka_unit_test(fibers_that_move_between_threads),
        cmocka_unit_test(exceptions_on_fibers),
        cmocka_unit_test(goroutines_that_move_grow_and_panic),
        cmocka_unit_test(keys_that_collide),
        cmocka_unit_test(a_full_table_costs_only_the_calls_that_do_not_fit),
        cmocka_unit_test(attaching_while_calls_are_under_way),
        cmocka_unit_test(only_a_process_with_strays_is_searched_for),
        cmocka_unit_test(a_slot_that_changes_hands_is_not_swept),
        cmocka_unit_test(only_the_newest_link_takes_each_hit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
