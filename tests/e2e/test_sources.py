"""Sources by name and by offset, in each language, with and without optimisation."""

from harness import Case, build, guests_too, needs_privilege, needs_program

NULL, BAD, OUTSIDE = "(null)", "(bad pointer)", "(out of range)"
SPANS_IN_A_RUN = 16


def keys_of(row):
    return sorted(each["key"] for each in row["categories"] for _ in range(each["calls"]))


def c_program(cc="gcc", flags="-g"):
    return build("sources/kinds.c", "sources/hidden.c", cc=cc, flags=flags)


class SourceCase(Case):
    def assertReads(self, program, at_entries, results=(), end="done"):
        """Each is (function, source, key of each call). Spans let one run read many at an entry."""
        expected, found = {}, {}
        for first in range(0, len(at_entries), SPANS_IN_A_RUN):
            batch = dict(enumerate(at_entries[first : first + SPANS_IN_A_RUN]))
            options = [f"--by={function}={source}" for function, source, *_ in results]
            for number, (function, source, *_) in batch.items():
                options += [f"--span=s{number}={function},{end}", f"--by=s{number}={source}"]
            report = self.profile(program, *options)
            rows = [report.row(f"s{number}", "spans") for number in batch]
            for function, *_ in results:
                rows += [row for row in report["functions"] if function in row["name"]]
            for (function, source, *keys), row in zip([*batch.values(), *results], rows):
                expected[function, source] = sorted(map(str, keys))
                found[function, source] = keys_of(row)
            results = ()
        self.assertEqual(found, expected)

    def refusal(self, program, *options):
        target = self.start(program)
        result = self.ebprof("-p", target.pid, *options, status=2)
        self.assertNotIn("ebprof: attached", result.stderr)
        self.finish(target)
        return " ".join(result.stderr.split())


PLACES = [
    ("visit", "step", -5, -5, 6, 6),
    ("visit", "count", 65535, 65535, 1, 1),
    ("visit", "item->colour", "BLUE", "BLUE", "RED", NULL),
    ("visit", "item->size->rows", 64, 64, NULL, NULL),
    ("visit", "item->level", 19, 19, 0, NULL),
    ("visit", "item->slope", -33, -33, 0, NULL),
    ("visit", "item->hidden->secret", 1234, 1234, 1234, NULL),
    ("relay", "text", "relayed"),
    ("many", "pair.second", 2),
    ("many", "pair.label", "paired"),
    ("many", "large.words[2]", 7),
    ("many", "d", 12),
    ("many", "on_stack", -13),
    ("reset", "size->rows", 64),
    ("reset", "count", 5),
    ("cloned", "kept", 40, 41),
]
RESULTS = [("grow", "ret->rows", 77), ("fill", "ret.words[2]", 300), ("couple", "ret.label", "coupled")]


@needs_privilege
class InC(SourceCase):
    def test_places_with_each_compiler(self):
        builds = [("gcc", flags) for flags in ("-g", "-O0 -gdwarf-4", "-g -fno-var-tracking")]
        builds += [("clang", "-g"), ("clang", "-O0 -g")]
        for cc, flags in builds:
            with self.subTest(cc=cc, flags=flags):
                # Without tracking, nothing says where a clone's parameters arrive.
                places = PLACES[:-1] if "tracking" in flags else PLACES
                self.assertReads(c_program(cc, flags), places, RESULTS)

    @guests_too
    def test_types_strings_and_offsets(self):
        shaped = "get ? of ?"
        self.assertReads(c_program(), [
            ("visit", "item->tag", "abcd", "abcd", "x", NULL),
            ("visit", "item.title", "first", "first", BAD, NULL),
            ("visit", "item->narrow", -2, -2, 0, NULL),
            ("visit", "item->narrow:hex", "0xfffe", "0xfffe", "0x0", NULL),
            ("visit", "item->grid[1][2]", 6, 6, 0, NULL),
            ("visit", "item[0].ratio", 0.125, 0.125, 0, NULL),
            ("visit", "(*item).is_last", "true", "true", "false", NULL),
            ("visit", "item->colour:i32", 300, 300, -1, NULL),
            ("visit", "*arg2:u8", 44, 44, 255, NULL),
            ("visit", "*(*(arg2+8)+8)", 64, 64, NULL, NULL),
            ("visit", "*(item->size+8):u32", 64, 64, NULL, NULL),
            ("visit", "*(arg2+24)+1:str", "irst", "irst", BAD, NULL),
            ("run", "arg1:str(arg2)", "get -", "get 4", "get 9", "q" * 256),
            ("run", "query:shape", shaped, shaped, shaped, "q" * 256),
            ("run", "query:str(length):shape", "get -", "get ?", "get ?", "q" * 256),
            ("run", "arg1:str", "get -1 of 'u0'", "get 49 of 'u1'", "get 99 of 'u2'", "q" * 63),
        ], [("couple", "ret.second", 9)])  # fmt: skip

    def test_a_separate_debug_file(self):
        program, debug = self.private_copy(c_program()), self.tmp / "elsewhere.debug"
        self.execute("objcopy", "--only-keep-debug", program, debug)
        self.execute("strip", "-g", program)
        self.assertIn("no debug information", self.refusal(program, "--by", "reset=count"))
        report = self.profile(program, "--debug-file", debug, "--by", "reset=count")
        self.assertEqual(keys_of(report.row("reset")), ["5"])

    def test_values_and_a_source_that_fits_some_functions(self):
        report = self.profile(c_program(), "-f", "visit,run", "--value", "item->size->rows")
        self.assertEqual(report.row("visit")["value_sum"], 128)
        self.assertIsNone(report.row("run").get("value_sum"))
        self.assertEqual(report["lost"], {"unread_values": 2})
        self.assertRegex(" ".join(report["warnings"]), r"in run: it has no parameter 'item'")

    def test_slow_calls_keep_their_own_text_and_name_their_arguments(self):
        saved, options = self.tmp / "saved.json", ("--slow", "1ns", "--raw", "--max-categories", 1)
        by = "--by", "run=query:shape", "--by", "visit=step"
        report = self.profile(c_program(), *by, *options, "-o", saved)
        calls = sorted(report["slow_calls"], key=lambda call: call["at_ns"])
        self.assertEqual(keys_of(report.row("visit")), ["-5", "-5", "other", "other"])
        self.assertEqual([(call["category"], call.get("text")) for call in calls], [
            ("-5", None), ("-5", None), ("6", None), ("6", None),
            ("get ? of ?", "get -1 of 'u0'"), ("get ? of ?", "get 49 of 'u1'"),
            ("get ? of ?", "get 99 of 'u2'"), ("q" * 256, None),
        ])  # fmt: skip
        named = [(each["name"], each["value"]) for each in calls[3]["parameters"]]
        self.assertEqual(named, [("step", "6"), ("item", "0x0"), ("count", "1")])
        text = self.ebprof("report", saved, "--top", 0).stdout
        self.assertIn("step=6 item=0x0 count=1", text)
        self.assertIn("get 49 of 'u1'", text)

    def test_list_shows_signatures(self):
        listed = self.ebprof("list", "-v", c_program(), "visit,grow").stdout
        self.assertIn("void visit(signed char step, const item_t *item, short unsigned int", listed)
        self.assertIn("struct size *grow(struct size *size)", listed)

    def test_mistakes_get_the_names_that_exist(self):
        for option, words in [
            ("--by=visit=iten", "no parameter 'iten'; it has step, item, count"),
            ("--by=visit=item->size->row", "'size' has no member 'row'; it has columns, rows"),
            ("--by=visit=item->grid[2][0]", "'grid' has 2 elements"),
            ("--by=many=pair", "choose one of its members: first, second, label"),
            ("--by=many=scale", "floating-point register"),
            ("--by=visit=ret->colour", "it returns nothing"),
            ("--by=cloned=size->rows", "optimised out"),
            ("--by=visit=item->[1]", "column 7: item-><here>[1]"),
            ("--value=visit=item->title", "it is a string"),
        ]:
            with self.subTest(option=option):
                self.assertIn(words, self.refusal(c_program(), option))


@needs_privilege
class InOtherLanguages(SourceCase):
    def test_cpp(self):
        long_name = "a name that is too long to be held inside the string"
        sources = [
            ("this->name", long_name), ("this->id", 2), ("this->Named.id", 1), ("this->count", 12),
            ("this->everywhere", 99), ("this->mode", "Careful"), ("this->dims[2]", 6),
            ("this->dims[3]", OUTSIDE), ("this->pads[1]", 8), ("this->own->count", 12),
            ("this->common->everywhere", 99), ("copy", "short"), ("view", "viewed"), ("alias", ""),
            ("how", "Fast"),
        ]  # fmt: skip
        for cc, flags in ("g++", "-g"), ("g++", "-g -O0"), ("clang++", "-g -std=c++17"):
            with self.subTest(cc=cc, flags=flags):
                program = build("sources/classes.cc", cc=cc, flags=flags)
                at_entry = [("Layer::run", *each) for each in sources]
                self.assertReads(program, at_entry, [("Layer::run", "ret:auto", "short")])

    def test_a_class_offers_the_members_of_its_bases(self):
        message = self.refusal(build("sources/classes.cc", cc="g++", flags="-g"), "--by=Layer::run=*this")
        self.assertIn("choose one of its members: name, id, count, everywhere", message)

    @needs_program("rustc")
    def test_rust(self):
        for flags in "-g", "-g -Copt-level=0":
            with self.subTest(flags=flags):
                self.assertReads(build("sources/kinds.rs", flags=flags), [
                    ("kinds::serve", "id", 1, 2),
                    ("kinds::serve", "request.verb", "Get", "Put"),
                    ("kinds::serve", "request.path", "/one", "/two"),
                    ("kinds::serve", "request.host", "alpha", ""),
                    ("kinds::serve", "request.body", "Text", "Code"),
                    ("kinds::serve", "request.sizes[1]", 20, OUTSIDE),
                    ("kinds::serve", "request.parent", "None", "Some"),
                    ("kinds::serve", "request.parent.host", NULL, "alpha"),
                    ("kinds::serve", "request.range.0", -3, -3),
                    ("kinds::greet", "name", "one"),
                    ("kinds::greet", "arg2:str", "one"),
                    ("kinds::greet", "dims[0]", -7),
                    ("kinds::greet", "verb", "Put"),
                ], [("greet", "ret:str", "oneone")], end="kinds::done")  # fmt: skip

    @needs_program("rustc")
    def test_a_rust_string_ends_at_its_length_without_debug_information(self):
        report = self.profile(build("sources/kinds.rs"), "--by", "kinds::greet=arg2:str")
        self.assertEqual(keys_of(report.row("kinds::greet")), ["one"])

    @needs_program("go")
    def test_go(self):
        self.assertReads(build("sources/kinds.go"), [
            ("main.serve", "r.Address.Path", "/users/17"),
            ("main.serve", "r.Path:shape", "/users/?"),
            ("main.serve", "r.Port", -80),
            ("main.serve", "r.Verb", "GET"),
            ("main.serve", "r.Sizes[1]", 6),
            ("main.serve", "r.Sizes[2]", OUTSIDE),
            ("main.serve", "r.Next.Verb", NULL),
            ("main.serve", "unused", -4),
            ("main.copied", "pair[1]", -2),
            ("main.copied", "address.Port", -80),
            ("main.copied", "address.Path", "/users/17"),
            ("main.copied", "late[2]", 5),
            ("main.copied", "name", "named"),
            ("main.first*", "count", 21),
            ("main.first*", "items[0]", 22),
        ], [("main.serve", "ret.Port", -80), ("main.copied", "ret:auto", "users/17")],
        end="main.done")  # fmt: skip
