#include "unit.h"

#include "feature/heap/regions.h"

enum { PAGE = 4096, PAGES = 64 };

struct released {
    uint64_t bytes, regions;
};

static void note_release(const struct region *region, uint64_t address, uint64_t bytes, bool last,
                         void *context) {
    (void)region, (void)address;
    struct released *released = context;
    released->bytes += bytes;
    released->regions += last;
}

static void a_region_lives_until_its_last_piece_goes(void **state) {
    (void)state;
    struct regions regions = {0};
    struct released released = {0};
    assert_true(regions_add(&regions, PAGE, 4 * PAGE + 10, (struct region){0}));
    assert_int_equal(regions_remove(&regions, 2 * PAGE, 1, note_release, &released), 1);
    assert_int_equal(released.bytes, PAGE);
    assert_null(regions_at(&regions, 2 * PAGE));
    assert_int_equal(regions_remove(&regions, 2 * PAGE, PAGE, note_release, &released), 0);
    assert_int_equal(released.regions, 0);
    assert_int_equal(regions_remove(&regions, 0, 9 * PAGE, note_release, &released), 2);
    assert_int_equal(released.bytes, 4 * PAGE + 10);
    assert_int_equal(released.regions, 1);
}

static void agrees_with_a_table_of_pages(void **state) {
    (void)state;
    struct regions regions = {0};
    struct released released = {0};
    uint64_t owners[2 * PAGES] = {0}, seed = 3, made = 0, made_bytes = 0;
    for (int round = 0; round < 5000; round++) {
        uint64_t first = random_below(&seed, PAGES), count = 1 + random_below(&seed, 12);
        uint64_t owner = random_below(&seed, 2) ? ++made : 0;
        assert_true(regions_remove(&regions, first * PAGE, count * PAGE, note_release, &released) >=
                    0);
        if (owner) {
            made_bytes += count * PAGE;
            assert_true(
                regions_add(&regions, first * PAGE, count * PAGE, (struct region){.site = owner}));
        }
        uint64_t live = 0;
        for (uint64_t page = 0; page < COUNT_OF(owners); page++) {
            if (page - first < count)
                owners[page] = owner;
            const struct region *region = regions_at(&regions, page * PAGE);
            assert_int_equal(region ? region->site : 0, owners[page]);
            live += owners[page] ? PAGE : 0;
        }
        assert_int_equal(made_bytes - released.bytes, live);
    }
    regions_clear(&regions, note_release, &released);
    assert_int_equal(released.regions, made);
    assert_null(regions.pieces);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_region_lives_until_its_last_piece_goes),
        cmocka_unit_test(agrees_with_a_table_of_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
