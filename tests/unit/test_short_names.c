// Long names, shortened.
#include <string.h>

#include "base/list.h"
#include "base/short_names.h"
#include "base/text.h"
#include "unit.h"

#define TEXT "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

static void assert_shortened(const char *const (*pairs)[2], size_t count) {
    struct short_names names = {0};
    for (size_t i = 0; i < count; i++)
        short_names_add(&names, pairs[i][0]);
    short_names_finish(&names);
    for (size_t i = 0; i < count; i++)
        assert_string_equal(short_name(&names, pairs[i][0]), pairs[i][1]);
    short_names_clear(&names);
}

static void each_language_keeps_what_names_the_function(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"Parser::next(std::istream&, int)", "Parser::next(std::istream&, int)"},
        {"db::Map<" TEXT ", int>::insert(" TEXT " const&) const", "db::Map<..>::insert(..) const"},
        {"operator<< <" TEXT " >(int)", "operator<< <..>(int)"},
        {"engine::runtime::contrib::transformers::BeamSearch::Compute(int)",
         "..BeamSearch::Compute(int)"},
        {"run(" TEXT ")::{lambda(int)#1}::operator()(int) const",
         "run(..)::{lambda(int)#1}::operator()(int) const"},
        {"example.com/monitoring/server/storage/tsdb.(*headAppender).Append",
         "../tsdb.(*headAppender).Append"},
        {"<app::storage::local::disk::Disk as app::storage::traits::Store>::get",
         "<..disk::Disk as ..traits::Store>::get"},
        {"core::ptr::drop_in_place<alloc::vec::Vec<app::storage::Record>>",
         "core::ptr::drop_in_place<..>"},
    };
    assert_shortened(pairs, COUNT_OF(pairs));
}

static void namesakes_show_where_they_differ(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"gemm<" TEXT ", float>(" TEXT ", long)", "gemm<..float>(..long)"},
        {"gemm<" TEXT ", float>(" TEXT ", bool)", "gemm<..float>(..bool)"},
        {"gemm<" TEXT ", double>(" TEXT ", long)", "gemm<..double>(..)"},
        {"put(" TEXT ", Key)", "put(..Key)"},
        {"put(" TEXT ", Key&)", "put(..Key&)"},
    };
    assert_shortened(pairs, COUNT_OF(pairs));
}

static void any_names_stay_distinct_and_never_grow(void **state) {
    (void)state;
    static const char *const pieces[] = {"a",  "bb", "::",       "<",  ">",
                                         "(",  ")",  ", ",       "/",  ".",
                                         "..", "[",  "operator", "\\", "long_word_here"};
    enum { NAMES = 40, PIECES = 40 };
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        char texts[NAMES][PIECES * 16];
        size_t chosen[PIECES] = {0};
        struct short_names names = {0};
        for (size_t i = 0; i < NAMES; i++) {
            // Each is a small change of the one before, so that they read alike.
            for (size_t changes = i ? 1 : 2 * PIECES; changes > 0; changes--)
                chosen[random_below(&seed, PIECES)] = random_below(&seed, COUNT_OF(pieces));
            char *end = texts[i];
            for (size_t j = 0; j < PIECES; j++)
                end = stpcpy(end, pieces[chosen[j]]);
            short_names_add(&names, texts[i]);
            free(name_without_arguments(texts[i]));
        }
        short_names_finish(&names);
        for (size_t i = 0; i < NAMES; i++) {
            const char *shown = short_name(&names, texts[i]);
            assert_in_range(strlen(shown), 1, strlen(texts[i]));
            for (size_t j = 0; j < i; j++)
                if (strcmp(texts[i], texts[j]) != 0)
                    assert_string_not_equal(shown, short_name(&names, texts[j]));
        }
        short_names_clear(&names);
    }
}

static void a_name_can_be_typed_without_its_arguments(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"db::Map<int, " TEXT " >::insert(int) const", "db::Map::insert"},
        {"Functor::operator()(int)", "Functor::operator()"},
        {"main.(*Server).Handle", "main.(*Server).Handle"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        char *bare = name_without_arguments(pairs[i][0]);
        assert_string_equal(bare, pairs[i][1]);
        free(bare);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_language_keeps_what_names_the_function),
        cmocka_unit_test(namesakes_show_where_they_differ),
        cmocka_unit_test(any_names_stay_distinct_and_never_grow),
        cmocka_unit_test(a_name_can_be_typed_without_its_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
