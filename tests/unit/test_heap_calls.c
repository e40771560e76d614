// Replays allocator calls through the logic that BPF runs.
#include "bpf/wire/heap.h"
#include "unit.h"

enum { ADDRESSES = 64 };

struct heap_accounts {
    struct heap_block blocks[ADDRESSES];
    uint64_t allocations, bytes, frees, unknown_frees, failed, live_bytes;
};

INLINE bool accounts_take(struct heap_accounts *accounts, __u64 address, struct heap_block *block) {
    if (!accounts->blocks[address].born_ns)
        return false;
    *block = accounts->blocks[address];
    accounts->blocks[address].born_ns = 0;
    return true;
}

INLINE void accounts_put_back(struct heap_accounts *accounts, __u64 address,
                              struct heap_block *block) {
    assert_int_equal(accounts->blocks[address].born_ns, 0);
    accounts->blocks[address] = *block;
}

INLINE void accounts_allocated(struct heap_accounts *accounts, __u64 address, __u64 bytes) {
    accounts_put_back(accounts, address, &(struct heap_block){.bytes = bytes, .born_ns = 1});
    accounts->allocations++;
    accounts->bytes += bytes;
    accounts->live_bytes += bytes;
}

INLINE void accounts_freed(struct heap_accounts *accounts, __u64 address,
                           struct heap_block *block) {
    assert_int_not_equal(address, 0);
    accounts->frees++;
    accounts->live_bytes -= block->bytes;
}

INLINE void accounts_freed_unknown(struct heap_accounts *accounts, __u64 address) {
    assert_int_not_equal(address, 0);
    accounts->unknown_frees++;
}

INLINE void accounts_failed(struct heap_accounts *accounts, __u64 bytes) {
    assert_int_not_equal(bytes, 0);
    accounts->failed++;
}

INLINE __u64 user_word(__u64 address) {
    return address + 1;
}

// The above is its platform.
#include "bpf/feature/heap/allocator_calls.h"

static const union heap_role MALLOC = {.kind = HEAP_ALLOCATE, .size = 1},
                             NEW = {.kind = HEAP_NEW, .size = 1},
                             MEMALIGN = {.kind = HEAP_ALLOCATE_INTO, .pointer = 1, .size = 3},
                             REALLOC = {.kind = HEAP_REALLOCATE, .pointer = 1, .size = 2},
                             XALLOCX = {.kind = HEAP_RESIZE, .pointer = 1, .size = 2},
                             FREE = {.kind = HEAP_FREE, .pointer = 1},
                             MMAP = {.kind = HEAP_MAP, .allocator = HEAP_MMAP, .size = 2},
                             POOL = {
                                 .kind = HEAP_ALLOCATE, .allocator = HEAP_FIRST_POOL, .size = 2};

struct open_call {
    struct heap_call call;
    union heap_role role;
};

static struct open_call enter(struct heap_accounts *accounts, const struct open_call *outer,
                              union heap_role role, uint64_t pointer, uint64_t bytes) {
    struct open_call open = {{.pointer = pointer, .bytes = bytes}, role};
    heap_inherit(&open.call, outer ? &outer->call : NULL);
    heap_nest(&open.call, role);
    heap_call_begin(accounts, &open.call, role);
    return open;
}

static void leave(struct heap_accounts *accounts, struct open_call open, uint64_t result) {
    heap_call_end(accounts, &open.call, open.role, result);
}

static void call(struct heap_accounts *accounts, union heap_role role, uint64_t pointer,
                 uint64_t bytes, uint64_t result) {
    leave(accounts, enter(accounts, NULL, role, pointer, bytes), result);
}

#define assert_totals(accounts, made, freed, unknown, failures, live) \
    do {                                                              \
        assert_int_equal((accounts).allocations, made);               \
        assert_int_equal((accounts).frees, freed);                    \
        assert_int_equal((accounts).unknown_frees, unknown);          \
        assert_int_equal((accounts).failed, failures);                \
        assert_int_equal((accounts).live_bytes, live);                \
    } while (0)

static void failed_realloc_keeps_its_block(void **state) {
    (void)state;
    struct heap_accounts accounts = {0};
    call(&accounts, MALLOC, 0, 100, 8);
    call(&accounts, REALLOC, 8, 1 << 30, 0);
    call(&accounts, REALLOC, 9, 1 << 30, 0);
    call(&accounts, XALLOCX, 8, 200, 112);
    assert_totals(accounts, 1, 0, 0, 2, 100);
    call(&accounts, FREE, 8, 0, 0);
    assert_totals(accounts, 1, 1, 0, 2, 0);
}

static void null_and_zero(void **state) {
    (void)state;
    struct heap_accounts accounts = {0};
    call(&accounts, FREE, 0, 0, 0);
    call(&accounts, REALLOC, 0, 10, 8);
    assert_totals(accounts, 1, 0, 0, 0, 10);
    call(&accounts, REALLOC, 8, 0, 0);
    assert_totals(accounts, 1, 1, 0, 0, 0);
    call(&accounts, FREE, 8, 0, 0);
    call(&accounts, REALLOC, 20, 30, 21);
    assert_totals(accounts, 2, 1, 2, 0, 30);
}

static void posix_memalign_returns_an_error_number(void **state) {
    (void)state;
    struct heap_accounts accounts = {0};
    call(&accounts, MEMALIGN, 4, 100, 12);
    call(&accounts, MEMALIGN, 4, 100, 0xffffffff00000000);
    assert_int_equal(accounts.blocks[5].bytes, 100);
    assert_totals(accounts, 1, 0, 0, 1, 100);
}

static void only_the_outermost_call_counts(void **state) {
    (void)state;
    struct heap_accounts accounts = {0};
    call(&accounts, MALLOC, 0, 10, 8);
    struct open_call outer = enter(&accounts, NULL, REALLOC, 8, 50);
    leave(&accounts, enter(&accounts, &outer, MALLOC, 0, 50), 9);
    leave(&accounts, enter(&accounts, &outer, FREE, 8, 0), 0);
    assert_false(enter(&accounts, &outer, MMAP, 0, 4096).call.counts);
    leave(&accounts, outer, 9);
    assert_totals(accounts, 2, 1, 0, 0, 50);
}

static void a_pool_hides_only_itself(void **state) {
    (void)state;
    struct heap_accounts accounts = {0};
    struct open_call pool = enter(&accounts, NULL, POOL, 0, 16);
    struct open_call inner = enter(&accounts, &pool, MALLOC, 0, 4096);
    assert_true(inner.call.counts);
    assert_true(enter(&accounts, &pool, MMAP, 0, 4096).call.counts);
    assert_false(enter(&accounts, &inner, MMAP, 0, 4096).call.counts);
    assert_false(enter(&accounts, &pool, POOL, 0, 16).call.counts);
}

static void new_that_throws(void **state) {
    (void)state;
    struct heap_accounts accounts = {0};
    call(&accounts, MALLOC, 0, 500, 7);
    struct open_call outer = enter(&accounts, NULL, NEW, 0, 1 << 30);
    leave(&accounts, enter(&accounts, &outer, MALLOC, 0, 1 << 30), 0);
    leave(&accounts, enter(&accounts, &outer, FREE, 7, 0), 0); // The handler gives up a reserve.
    leave(&accounts, enter(&accounts, &outer, MALLOC, 0, 1 << 30), 0);
    leave(&accounts, enter(&accounts, &outer, MALLOC, 0, 136), 8); // The exception.
    leave(&accounts, outer, 0);
    call(&accounts, FREE, 8, 0, 0);
    assert_totals(accounts, 2, 2, 0, 1, 0);
}

static void products_saturate(void **state) {
    (void)state;
    uint64_t seed = 1;
    assert_int_equal(heap_product(1ULL << 32, 1ULL << 32), UINT64_MAX);
    for (int i = 0; i < 100000; i++) {
        uint64_t a = random_next(&seed) >> random_below(&seed, 64), product = 0;
        uint64_t b = random_next(&seed) >> random_below(&seed, 64);
        if (__builtin_mul_overflow(a, b, &product))
            product = UINT64_MAX;
        assert_int_equal(heap_product(a, b), product);
    }
}

enum { THREADS = 4 };

// A thread's call takes three turns: its entry probe, the allocator's work, its return probe.
struct thread {
    int turn;
    struct open_call open;
    uint64_t result;
};

struct world {
    struct heap_accounts accounts;
    bool used[ADDRESSES], at_rest[ADDRESSES];
    uint64_t sizes[ADDRESSES], seed;
};

static void take_turn(struct world *world, struct thread *thread) {
    uint64_t address = 1 + random_below(&world->seed, 7), old = thread->open.call.pointer;
    if (thread->turn == 0) {
        bool owned = world->at_rest[address];
        union heap_role role = !owned ? MALLOC : random_below(&world->seed, 2) ? FREE : REALLOC;
        world->at_rest[address] = false;
        thread->open = enter(&world->accounts, NULL, role, owned ? address : 0,
                             1 + random_below(&world->seed, 100));
    } else if (thread->turn == 1) {
        bool frees = thread->open.role.kind == HEAP_FREE;
        thread->result = !frees && (!world->used[address] || address == old) ? address : 0;
        if (frees || thread->result)
            world->used[old] = false;
        world->used[thread->result] = true;
        world->sizes[thread->result] = thread->open.call.bytes;
    } else {
        leave(&world->accounts, thread->open, thread->result);
        if (thread->open.role.kind != HEAP_FREE)
            world->at_rest[thread->result ? thread->result : old] = true;
    }
    thread->turn = (thread->turn + 1) % 3;
}

static void exact_however_threads_interleave(void **state) {
    (void)state;
    struct world world = {.seed = 5};
    struct thread threads[THREADS] = {0};
    for (int i = 0; i < 200000; i++)
        take_turn(&world, &threads[random_below(&world.seed, THREADS)]);
    for (int i = 0; i < THREADS; i++)
        while (threads[i].turn)
            take_turn(&world, &threads[i]);
    uint64_t live = 0;
    for (int address = 1; address < ADDRESSES; address++)
        live += world.used[address] ? world.sizes[address] : 0;
    assert_true(world.accounts.frees > 10000);
    assert_int_equal(world.accounts.unknown_frees, 0);
    assert_int_equal(world.accounts.live_bytes, live);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failed_realloc_keeps_its_block),
        cmocka_unit_test(null_and_zero),
        cmocka_unit_test(posix_memalign_returns_an_error_number),
        cmocka_unit_test(only_the_outermost_call_counts),
        cmocka_unit_test(a_pool_hides_only_itself),
        cmocka_unit_test(new_that_throws),
        cmocka_unit_test(products_saturate),
        cmocka_unit_test(exact_however_threads_interleave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
