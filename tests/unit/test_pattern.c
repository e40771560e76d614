#include "unit.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "select/pattern_match.h"
#include "select/pattern_search.h"
#include "select/pattern_spelling.h"

// The patterns of an argument as "object|name;...".
static void assert_parses(const char *argument, const char *expected) {
    struct patterns patterns = {0};
    struct ebprof_error error;
    if (patterns_parse(argument, &patterns, &error) < 0)
        assert_string_equal(error.message, "");
    char text[512] = "";
    list_each (pattern, &patterns) {
        char address[32];
        snprintf(address, sizeof address, "@%lx", pattern->address);
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s|%s;",
                 pattern->object ? pattern->object : "", pattern->name ? pattern->name : address);
    }
    assert_string_equal(text, expected);
    patterns_free(&patterns);
}

static void commas_and_colons_within_names_belong_to_them(void **state) {
    (void)state;
    assert_parses("a, b,libc:c,", "|a;|b;libc|c;");
    assert_parses("f(int, char),ns::g<a,b>", "|f(int, char);|ns::g<a,b>;");
    assert_parses("A::operator<,A::operator>,b", "|A::operator<;|A::operator>;|b;");
    assert_parses("A::operator,,b,A::operator,(int)", "|A::operator,;|b;|A::operator,(int);");
    assert_parses("A::operator->,operator[],operator,x",
                  "|A::operator->;|operator[];|operator;|x;");
    assert_parses("main.Map[a,b],f[abi:cxx11]", "|main.Map[a,b];|f[abi:cxx11];");
    assert_parses("/a:b/libstdc++.so:ns::f,app:::g", "/a:b/libstdc++.so|ns::f;app|g;");
    assert_parses("type:.eq.T,app:type:.eq.T", "|type:.eq.T;app|type:.eq.T;");
    assert_parses("libc:0x1A0,app+0x20,0x30", "libc|@1a0;app|@20;|@30;");
    assert_parses("malloc@@GLIBC_2.2.5", "|malloc;");
}

static void malformed_patterns_are_wrong_usage(void **state) {
    (void)state;
    const char *arguments[] = {"",        ",",         ":f", "libc:", "f(int",
                               "libc:0x", "libc:0xfg", "@",  "::",    "a:0x11111111111111111"};
    for (size_t i = 0; i < COUNT_OF(arguments); i++) {
        struct patterns patterns = {0};
        struct ebprof_error error;
        assert_int_equal(patterns_parse(arguments[i], &patterns, &error), -EINVAL);
        assert_true(error.usage);
        patterns_free(&patterns);
    }
}

static int file_argument(const void *bytes, size_t size, char argument[32]) {
    int fd = memfd_create("list", MFD_CLOEXEC);
    assert_int_equal(write(fd, bytes, size), size);
    snprintf(argument, 32, "@/proc/self/fd/%d", fd);
    return fd;
}

static void assert_file_parses(const void *bytes, size_t size, const char *expected) {
    char argument[32];
    int fd = file_argument(bytes, size, argument);
    assert_parses(argument, expected);
    close(fd);
}

#define BYTES(text) text, sizeof(text) - sizeof(text)[0]

static void lists_are_read_as_editors_save_them(void **state) {
    (void)state;
    assert_file_parses(BYTES("\ufeffa\r\n\r\n # no\r\n\tf(int, char) # why\r{lambda()#1}\u00a0"),
                       "|a;|f(int, char);|{lambda()#1};");
    assert_file_parses(BYTES(u"\ufeffa\r\n\u00e9\U0001d465\n"), "|a;|\u00e9\U0001d465;");
    assert_file_parses(BYTES(u"ab\n"), "|ab;");
    assert_file_parses(BYTES(U"\ufeffab\n"), "|ab;");
    assert_file_parses(BYTES("\xfe\xff\0a\0\n\0b"), "|a;|b;");
}

static void what_is_no_list_is_refused(void **state) {
    (void)state;
    struct patterns patterns = {0};
    char argument[32];
    int fd = file_argument(BYTES("# nothing\n"), argument);
    assert_int_equal(patterns_parse(argument, &patterns, NULL), -EINVAL);
    close(fd);
    fd = file_argument(BYTES("\177ELF\2\1\1\0\0"), argument);
    assert_int_equal(patterns_parse(argument, &patterns, NULL), -EINVAL);
    assert_int_equal(ftruncate(fd, (16 << 20) + 1), 0);
    assert_int_equal(patterns_parse(argument, &patterns, NULL), -EFBIG);
    close(fd);
    assert_int_equal(patterns_parse("@/", &patterns, NULL), -EISDIR);
    assert_int_equal(patterns.count, 0);
}

static const struct example {
    const char *pattern, *raw_name;
    enum fit fit;
} examples[] = {
    {"parse", "parse", FIT_EXACT},
    {"parse", "parse.constprop.0.isra.0", FIT_EXACT},
    {"parse()", "parse", FIT_ROUGHLY},
    {"parse", "parse_all", FIT_NONE},
    {"parse", "_Z5parsei", FIT_EXACT},
    {"parse", "_Z9parse_alli", FIT_NONE},
    {"parse", "_Z7reparsei", FIT_NONE},
    {"parse", "_ZN2ns5parseEi", FIT_INNER},
    {"::parse", "_ZN2ns5parseEi", FIT_NONE},
    {"parse", "_ZN5parse3runEv", FIT_NONE},
    {"parse", "_ZThn8_N1A5parseEv", FIT_NONE},
    {"parse", "_ZZ5parseiENKUlvE_clEv", FIT_NONE},
    {"parse", "_ZN12_GLOBAL__N_15parseEi", FIT_INNER},
    {"parse", "_Z5parseB5cxx11i", FIT_EXACT},
    {"parse[abi:cxx11](int)", "_Z5parseB5cxx11i", FIT_EXACT},
    {"_Z5parsei", "_Z5parsei.isra.0", FIT_EXACT},
    {"f(int,char)", "_Z1fic", FIT_EXACT},
    {"void f(int, char)", "_Z1fic", FIT_EXACT},
    {"f(int)", "_Z1fic", FIT_NONE},
    {"f(int, *)", "_Z1fic", FIT_GLOB},
    {"f(void)", "_Z1fv", FIT_ROUGHLY},
    {"f(const char *)", "_Z1fPKc", FIT_ROUGHLY},
    {"f(char*)", "_Z1fci", FIT_NONE},
    {"f(Token&)", "_Z1fRKN2ns5TokenE", FIT_ROUGHLY},
    {"A::size()", "_ZNK1A4sizeEv", FIT_ROUGHLY},
    {"std::string::append", "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc",
     FIT_EXACT},
    {"basic_string::append", "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc",
     FIT_INNER},
    {"std::string::*", "_ZNSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEE6appendEPKc",
     FIT_GLOB},
    {"std::string::append", "_ZNSt7__cxx1112basic_stringIwSt11char_traitsIwESaIwEE6appendEPKw",
     FIT_NONE},
    {"f(const std::string &, std::size_t)",
     "_Z1fRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEm", FIT_ROUGHLY},
    {"f(std::string_view, uint8_t, unsigned)", "_Z1fSt17basic_string_viewIcSt11char_traitsIcEEhj",
     FIT_EXACT},
    {"f(std::map<int, std::vector<int>>&)",
     "_Z1fRSt3mapIiSt6vectorIiSaIiEESt4lessIiESaISt4pairIKiS2_EEE", FIT_EXACT},
    {"f(std::vector<long>&)", "_Z1fRSt6vectorIiSaIiEE", FIT_NONE},
    {"f(uint32_t)", "_Z1fm", FIT_NONE},
    {"std::chrono::steady_clock::now", "_ZNSt6chrono3_V212steady_clock3nowEv", FIT_EXACT},
    {"app::hidden", "_ZN3app12_GLOBAL__N_16hiddenEi", FIT_EXACT},
    {"fmt::print", "_ZN3fmt2v95printEv", FIT_EXACT},
    {"api::get", "_ZN3api2v23getEv", FIT_NONE},
    {"A::A", "_ZN1AC2Ev", FIT_EXACT},
    {"A::~A", "_ZN1AD2Ev", FIT_EXACT},
    {"A::A", "_ZN1AD2Ev", FIT_NONE},
    {"ns::Parser::*", "_ZN2ns6Parser4nextEv", FIT_GLOB},
    {"Parser::*", "_ZN2ns6Parser4nextEv", FIT_GLOB_INNER},
    {"ns::Parser::*", "_Z3runPN2ns6Parser4ModeE", FIT_NONE},
    {"*Command", "_Z10getCommandi", FIT_GLOB},
    {"*Command*", "_Z3runP7Command", FIT_NONE},
    {"*v", "_Z1fv", FIT_NONE},
    {"A::operator<", "_ZN1AltEi", FIT_EXACT},
    {"A::operator<", "_ZN1AlsEi", FIT_NONE},
    {"A::operator,", "_ZN1AcmEi", FIT_EXACT},
    {"A::operator[]", "_ZN1AixEi", FIT_EXACT},
    {"A::operator()", "_ZN1AclEi", FIT_EXACT},
    {"A::operator()(int)", "_ZN1AclEi", FIT_EXACT},
    {"A::operator*", "_ZN1AmlEi", FIT_EXACT},
    {"A::operator*", "_ZN1AplEi", FIT_GLOB},
    {"A::operator bool", "_ZNK1AcvbEv", FIT_EXACT},
    {"operator new", "_Znwm", FIT_EXACT},
    {"operator new", "_Znam", FIT_NONE},
    {"operator new[]", "_Znam", FIT_EXACT},
    {"operator<", "_ZltIiEbT_1A", FIT_EXACT},
    {"twice", "_Z5twiceIiET_S0_", FIT_EXACT},
    {"int twice<int>(int)", "_Z5twiceIiET_S0_", FIT_EXACT},
    {"twice<long>", "_Z5twiceIiET_S0_", FIT_NONE},
    {"Box::put", "_ZN3BoxIiE3putEi", FIT_EXACT},
    {"Box<int*>::put", "_ZN3BoxIiE3putEi", FIT_NONE},
    {"Box<*>::put", "_ZN3BoxIiE3putEi", FIT_GLOB},
    {"std::allocator::allocator", "_ZNSaIcEC1Ev", FIT_EXACT},
    {"app::work", "_ZN3app4work17h0123456789abcdefE", FIT_EXACT},
    {"work", "_RNvCs1234_3app4work", FIT_INNER},
    {"app::_work", "_RNvCs1234_3app5__work", FIT_EXACT},
#define RUST_METHOD "_ZN40_$LT$app..Disk$u20$as$u20$app..Store$GT$3get17h0123456789abcdefE"
    {"<app::Disk as app::Store>::get", RUST_METHOD, FIT_EXACT},
    {"<Disk as Store>::get", RUST_METHOD, FIT_INNER},
    {"app::Disk::get", RUST_METHOD, FIT_EXACT},
    {"Disk::*", RUST_METHOD, FIT_GLOB_INNER},
    {"app::Store::get", RUST_METHOD, FIT_EXACT},
    {"Store::get", RUST_METHOD, FIT_INNER},
    {"Store::*", RUST_METHOD, FIT_GLOB_INNER},
#define RUST_DROP "_ZN45_$LT$app..Disk$u20$as$u20$core..ops..Drop$GT$4drop17h0123456789abcdefE"
    {"core::ops::Drop::*", RUST_DROP, FIT_GLOB},
    {"core::*", RUST_DROP, FIT_NONE},
#define RUST_IMPL "_ZN3app3ext25_$LT$impl$u20$app..Js$GT$3get17h0123456789abcdefE"
    {"Js::get", RUST_IMPL, FIT_INNER},
    {"app::Js::*", RUST_IMPL, FIT_GLOB},
    {"app::ext::*", RUST_IMPL, FIT_GLOB},
#define RUST_IMPL_FOR \
    "_ZN3ext48_$LT$impl$u20$app..Store$u20$for$u20$app..Js$GT$3get17h0123456789abcdefE"
    {"app::Js::get", RUST_IMPL_FOR, FIT_EXACT},
    {"Store::get", RUST_IMPL_FOR, FIT_INNER},
    {"<Js as Store>::get", RUST_IMPL_FOR, FIT_INNER},
    {"<Store as Js>::get", RUST_IMPL_FOR, FIT_NONE},
#define RUST_GENERIC "_RNvMCs1_3appINtB2_4ConnhE4send"
    {"app::Conn<u8>::send", RUST_GENERIC, FIT_EXACT},
    {"Conn::<u8>::send", RUST_GENERIC, FIT_INNER},
    {"Conn<u16>::send", RUST_GENERIC, FIT_NONE},
    {"app::make<u8>", "_RINvCs1_3app4makehE", FIT_EXACT},
    {"app::make", "_RINvCs1_3app4makehE", FIT_EXACT},
    {"ptr::drop", "_ZN3ptr19drop$LT$app..Js$GT$17h0123456789abcdefE", FIT_EXACT},
    {"drop::<Js>", "_ZN3ptr19drop$LT$app..Js$GT$17h0123456789abcdefE", FIT_INNER},
    {"gr\u00f6\u00dfe", "_ZN1a13gr$uf6$$udf$e17h0123456789abcdefE", FIT_INNER},
    {"app::r#match", "_ZN3app5match17h0123456789abcdefE", FIT_EXACT},
    {"main.(*Server).Handle", "main.(*Server).Handle", FIT_EXACT},
    {"main.(*Server).Handle", "main.(*WebServer).Handle", FIT_NONE},
    {"main.(*Server).*", "main.(*WebServer).Handle", FIT_NONE},
    {"main.(*Server).*", "main.(*Server).Handle", FIT_GLOB},
    {"main.Server.Handle", "main.(*Server).Handle", FIT_EXACT},
    {"(*Server).Handle", "main.(*Server).Handle", FIT_INNER},
    {"http.Get", "net/http.Get", FIT_INNER},
    {"main.Map", "main.Map[go.shape.int]", FIT_EXACT},
    {"main.Map[...]", "main.Map[go.shape.int]", FIT_EXACT},
    {"main.Map[int]", "main.Map[go.shape.int]", FIT_EXACT},
    {"main.Map[int,string]", "main.Map[go.shape.int_0,go.shape.string_1]", FIT_EXACT},
    {"main.Map[int]", "main.Map[go.shape.int8_0]", FIT_NONE},
    {"main.Map[int]", "main.Map[...]", FIT_NONE},
    {"main.(*List).Push", "main.(*List[go.shape.[]int_0]).Push", FIT_EXACT},
    {"main.(*List[...]).Push", "main.(*List[go.shape.int]).Push", FIT_EXACT},
    {"main.(*List[int]).Push", "main.(*List[go.shape.int_0]).Push", FIT_EXACT},
    {"main.(*List).*", "main.(*List[go.shape.int]).Push", FIT_GLOB},
    {"main.(*List).Push", "main.List[go.shape.int].Push", FIT_NONE},
    {"yaml.Marshal", "gopkg.in/yaml%2ev3.Marshal", FIT_INNER},
    {"yaml.*", "gopkg.in/yaml%2ev3.Marshal", FIT_GLOB_INNER},
    {"gopkg.in/yaml.v3.Marshal", "gopkg.in/yaml%2ev3.Marshal", FIT_EXACT},
    {"gopkg.in/yaml.v3.*", "gopkg.in/yaml%2ev3.Marshal", FIT_GLOB},
    {"gopkg.in/yaml.v2.Marshal", "gopkg.in/yaml%2ev3.Marshal", FIT_NONE},
    {"nats.(*Conn).Publish", "github.com/nats-io/nats%2ego.(*Conn).Publish", FIT_INNER},
    {"uuid.NewV4", "github.com/satori/go%2euuid.NewV4", FIT_INNER},
    {"pgx.Connect", "github.com/jackc/pgx/v5.Connect", FIT_INNER},
    {"pgx.Connect", "github.com/jackc/pgx/v5/pgconn.Connect", FIT_NONE},
    {"github.com/jackc/pgx.Connect", "github.com/jackc/pgx/v5.Connect", FIT_NONE},
    {"core.Resource", "k8s.io/api/core/v1.Resource", FIT_NONE},
    {"redis.Client.Get", "github.com/redis/go-redis/v9.(*Client).Get", FIT_INNER},
    {"kafka.Dial", "github.com/segmentio/kafka-go.Dial", FIT_INNER},
    {"lru.(*Cache).Get", "a.org/golang-lru/v2.(*Cache[go.shape.struct { a/b.c int }]).Get",
     FIT_INNER},
    {"main.(*List).Push", "main.(*List[...]).Push", FIT_EXACT},
    {"conv[12]", "conv2", FIT_GLOB},
    {"conv[!12]", "conv2", FIT_NONE},
};

static bool is_go(const char *raw_name) {
    return strstr(raw_name, "main.") || strchr(raw_name, '/');
}

static enum fit fit_by_search(const struct pattern *pattern, const char *raw_name) {
    struct hits hits = {0};
    struct symbols symbols = {&(struct symbol){.raw_name = raw_name}, 1};
    assert_true(
        pattern_search(&(struct pattern_refs){&pattern, 1}, symbols, is_go(raw_name), &hits));
    enum fit best = FIT_NONE;
    list_each (hit, &hits)
        best = hit->fit > best ? hit->fit : best;
    list_free(&hits);
    return best;
}

static void names_fit_as_people_write_them(void **state) {
    (void)state;
    int wrong = 0;
    for (const struct example *example = examples; example < examples + COUNT_OF(examples);
         example++) {
        struct patterns patterns = {0};
        assert_int_equal(patterns_parse(example->pattern, &patterns, NULL), 0);
        assert_int_equal(patterns.count, 1);
        char *name = name_display(example->raw_name, is_go(example->raw_name));
        enum fit of_row = pattern_fit(patterns.items, name);
        enum fit of_symbol = fit_by_search(patterns.items, example->raw_name);
        if (of_row != example->fit || of_symbol != example->fit) {
            print_error("%s on %s: %d and %d, not %d\n", example->pattern, name, of_row, of_symbol,
                        example->fit);
            wrong++;
        }
        free(name);
        patterns_free(&patterns);
    }
    assert_int_equal(wrong, 0);
}

static void a_very_long_name_is_found(void **state) {
    (void)state;
    static char name[100000];
    for (size_t i = 0; i + 1 < sizeof name; i++)
        name[i] = i % 2 ? '.' : 'n';
    struct patterns patterns = {0};
    assert_int_equal(patterns_parse("n.n*,x*", &patterns, NULL), 0);
    assert_int_equal(fit_by_search(&patterns.items[0], name), FIT_GLOB);
    assert_int_equal(fit_by_search(&patterns.items[1], name), FIT_NONE);
    patterns_free(&patterns);
}

static void random_text(uint64_t *seed, const char *const *pieces, size_t count, char *text) {
    *text = '\0';
    for (uint64_t left = random_below(seed, 9); left > 0; left--)
        text = stpcpy(text, pieces[random_below(seed, count)]);
}

static void globs_agree_with_fnmatch(void **state) {
    (void)state;
    static const char *const pieces[] = {"a", "b", "c", "*", "?", "[ab]", "[!a]", "[b-c]"};
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        char glob[64], text[64];
        random_text(&seed, pieces, COUNT_OF(pieces), glob);
        random_text(&seed, pieces, 3, text);
        assert_int_equal(glob_matches(glob, text), fnmatch(glob, text, 0) == 0);
    }
}

static void no_spelling_is_longer_than_its_name(void **state) {
    (void)state;
    static const char *const pieces[] = {
        "a", "/", "/v2", ".",      "%2e",   "go-",  "go.shape.", "_0", ".(*",
        "[", "]", "::",  "<impl ", " for ", " as ", "<",         ">",  ", std::less<"};
    uint64_t seed = 3;
    for (int round = 0; round < 100000; round++) {
        char name[128];
        random_text(&seed, pieces, COUNT_OF(pieces), name);
        struct spellings spellings;
        assert_true(spellings_make(name, &spellings));
        assert_string_equal(spellings.items[0].text, name);
        list_each (spelling, &spellings)
            assert_true(strlen(spelling->text) <= strlen(name));
        spellings_clear(&spellings);
    }
}

static void any_name_fits_itself(void **state) {
    (void)state;
    static const char *const pieces[] = {"a",  "(",  ")", "<", ">", "[",    "]",     "::",      " ",
                                         "(*", "\\", ".", "*", "-", " as ", "const", "operator"};
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        char name[128];
        random_text(&seed, pieces, COUNT_OF(pieces), name);
        struct patterns patterns = {0};
        if (patterns_parse(name, &patterns, NULL) == 0 && !patterns.items->object) {
            struct name_forms forms;
            assert_true(name_forms_make(patterns.items->name, &forms));
            assert_int_equal(pattern_fit_literally(patterns.items, &forms), FIT_EXACT);
            name_forms_clear(&forms);
        }
        patterns_free(&patterns);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_and_colons_within_names_belong_to_them),
        cmocka_unit_test(malformed_patterns_are_wrong_usage),
        cmocka_unit_test(lists_are_read_as_editors_save_them),
        cmocka_unit_test(what_is_no_list_is_refused),
        cmocka_unit_test(names_fit_as_people_write_them),
        cmocka_unit_test(a_very_long_name_is_found),
        cmocka_unit_test(globs_agree_with_fnmatch),
        cmocka_unit_test(no_spelling_is_longer_than_its_name),
        cmocka_unit_test(any_name_fits_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
