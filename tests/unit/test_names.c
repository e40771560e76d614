#include <stdio.h>
#include <string.h>

#include "base/list.h"
#include "binary/names.h"
#include "object_check.h"
#include "unit.h"

static void assert_name(char *name, const char *expected) {
    assert_string_equal(name, expected);
    free(name);
}

static void test_names(void **state) {
    (void)state;
    static const struct {
        const char *raw, *display, *plain;
        enum clone_kind kind;
        bool go;
    } cases[] = {
        {"f", "f", "f", CLONE_NONE, false},
        {"", "", "", CLONE_NONE, false},
        {".cold", ".cold", ".cold", CLONE_NONE, false},
        {"_Zebra", "_Zebra", "_Zebra", CLONE_NONE, false},
        {"f.constprop.0.isra.12", "f", "f", CLONE_COPY, false},
        {"f.part.0.isra.0", "f", "f", CLONE_PART, false},
        {"f.isra.0.cold", "f", "f", CLONE_COLD, false},
        {"f.part.0.cold.3", "f", "f", CLONE_COLD, false},
        {"f.llvm.1234567890123", "f", "f", CLONE_COPY, false},
        {"nested.0", "nested", "nested", CLONE_COPY, false},
        {"f.colder", "f.colder", "f.colder", CLONE_NONE, false},
        {"_ZN2ns1fEi.lto_priv.0", "ns::f(int)", "ns::f", CLONE_COPY, false},
        {"_ZNK2ns1P4nameB5cxx11Ev", "ns::P::name() const", "ns::P::name", CLONE_NONE, false},
        {"_Z3sumIJidEElDpT_", "sum<int, double>(int, double)", "sum<int, double>", CLONE_NONE,
         false},
        {"_Z4halfITkSt8integraliET_S0_", "half<...>(...)", "half<...>", CLONE_NONE, false},
        {"_ZN3BoxIiE4fillITnDaLi4EEEvv", "Box<int>::fill<...>(...)", "Box<int>::fill<...>",
         CLONE_NONE, false},
        {"_Z4halfIiQsr3stdE8integralIT_EES0_S0_", "half<...>(...)", "half<...>", CLONE_NONE, false},
        {"_ZN3BoxIiE4openEvQ5SmallIT_E", "Box<int>::open(...)", "Box<int>::open", CLONE_NONE,
         false},
        {"_ZNH3Box4sizeERS_i", "Box::size(Box&, int)", "Box::size", CLONE_NONE, false},
        {"_ZN1AclEv", "A::operator()()", "A::operator()", CLONE_NONE, false},
        {"_Znwm.cold", "operator new(unsigned long)", "operator new", CLONE_COLD, false},
        {"_ZN1a10f$LT$T$GT$17h0123456789abcdefE", "a::f<T>", "a::f<T>", CLONE_NONE, false},
        {"_ZN1a1f17h0123456789abcdefE.llvm.7", "a::f", "a::f", CLONE_COPY, false},
        {"_RNvCsFG123abc_1a7CFGNode", "a::CFGNode", "a::CFGNode", CLONE_NONE, false},
        {"main.cold", "main.cold", "main.cold", CLONE_NONE, true},
        {"main.init.0", "main.init.0", "main.init.0", CLONE_NONE, true},
        {"runtime.f.abi0", "runtime.f.abi0", "runtime.f.abi0", CLONE_NONE, true},
        {"in_c.part.0", "in_c", "in_c", CLONE_PART, true},
        {"in_c.part.0.cold", "in_c", "in_c", CLONE_COLD, true},
        {"_Z1fi.cold", "f(int)", "f", CLONE_COLD, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_name(name_display(cases[i].raw, cases[i].go), cases[i].display);
        assert_name(name_plain(cases[i].raw, cases[i].go), cases[i].plain);
        assert_int_equal(name_clone_kind(cases[i].raw, cases[i].go), cases[i].kind);
    }
    assert_name(name_display("_Z1fB2v2IiElT_", false), "f<int>(int)");
    assert_name(name_plain("_Z1fi._omp_fn.0", false), "f._omp_fn.0");
    assert_name(name_plain("_Z1fIJiEEN1AIXsr1BIiEE1vEE1tEDpT_", false), "f<int>");
    assert_name(name_display("_Z1fIJiEEN1AIXsr1BIiEE1vEE1tEDpT_", false), "f<int>(int)");
}

static void test_legacy_rust_beyond_ascii(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN1a13gr$uf6$$udf$e17h0123456789abcdefE", "a::gr\u00f6\u00dfe"},
        {"_ZN55_$LT$a..$u6570$$u20$as$u20$b..$u20000$$LT$$RF$T$GT$$GT$1f17h0123456789abcdefE",
         "<a::\u6570 as b::\U00020000<&T>>::f"},
        {"_ZN1a15b$u1b$$u9b$$u0$17h0123456789abcdefE", "a::b$u1b$$u9b$$u0$"},
        {"_ZN1a24b$ud800$$u110000$$u$$uf617h0123456789abcdefE", "a::b$ud800$$u110000$$u$$uf6"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_name(name_display(cases[i][0], false), cases[i][1]);
}

// Each of 34 types holds the one before it twice.
static void assert_doubling_is_refused(const char *start) {
    static const char digits[] = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY";
    char name[1024];
    int length = snprintf(name, sizeof name, "%s1AI1BIiiE", start);
    for (const char *digit = digits; *digit; digit++)
        length += snprintf(name + length, sizeof name - length, "S0_IS%c_S%c_E", *digit, *digit);
    snprintf(name + length, sizeof name - length, "E");
    assert_name(name_display(name, false), name);
}

static void test_endless_names_stay_mangled(void **state) {
    (void)state;
    assert_doubling_is_refused("_Z1f");
    assert_doubling_is_refused("_Z1fDp");
    assert_doubling_is_refused("_Z4sr1fDp");
    const char *binders[] = {"_RNvC1a1bINvC1a1bFGzzzzzzzzz_EuE", "_RINvC1a1bFGzzzzzzzzz_EuE"};
    for (size_t i = 0; i < COUNT_OF(binders); i++)
        assert_name(name_display(binders[i], false), binders[i]);
}

static void test_seeded_mutations(void **state) {
    (void)state;
    static const char letters[] = "0123456789_.$BCDEFGIJKLNPRSTXZabcdfhilprsv";
    const char *seeds[] = {"_ZN2ns1P5parseIJiSsEEEvRKSt6vectorIiSaIiEEDpT_.isra.0",
                           "_RINvNtCs1234_4core3ptr4dropFG_RL0_hEuEB4_"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char name[128];
        size_t length = (size_t)snprintf(name, sizeof name, "%s", seeds[round % 2]);
        for (uint64_t left = 1 + random_below(&seed, 4); left; left--)
            name[2 + random_below(&seed, length - 2)] =
                letters[random_below(&seed, sizeof letters)];
        check_name(name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_names),
        cmocka_unit_test(test_legacy_rust_beyond_ascii),
        cmocka_unit_test(test_endless_names_stay_mangled),
        cmocka_unit_test(test_seeded_mutations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
