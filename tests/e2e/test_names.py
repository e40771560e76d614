"""Finding functions: by any name that people write, however the program was built."""

import functools
import http.server
import os
import re
import shutil
import subprocess
import threading

from harness import Case, build, generated, guests_too, needs_privilege, needs_program


def counts(report):
    return {row["name"]: row["calls"] for row in report["functions"]}


def plain(*flags):
    return build("names/plain.c", flags=["-g", *flags])


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def address_of(program, name):
    return int(re.search(rf"(?m)^(\w+) . {name}$", output_of("nm", program))[1], 16)


def build_id(program):
    return re.search(r"Build ID: (\w+)", output_of("readelf", "-n", program))[1]


class NamesCase(Case):
    def names(self, *arguments, **options):
        return self.ebprof("list", "--names", *arguments, **options).stdout.splitlines()

    def refusal(self, *arguments, **options):
        return self.ebprof("list", *arguments, status=1, **options).stderr

    def split(self, program):
        """A stripped copy, and its debug file in another folder."""
        stripped, debug = self.private_copy(program), self.tmp / "plain.debug"
        self.execute("objcopy", "--only-keep-debug", program, debug)
        self.execute("strip", stripped)
        return stripped, debug


@needs_privilege
class Languages(NamesCase):
    def test_cpp(self):
        patterns = "parse,ns::Parser::p*,ns::Parser::operator<,Parser::operator*,twice<double>"
        report = self.profile(build("names/overloads.cc"), "-f", f"{patterns},_ZN2ns6Parser4nextEv")
        expected = {
            "parse(int)": 1,
            "parse(char const*, char)": 2,
            "ns::Parser::next()": 4,
            "ns::Parser::peek() const": 5,
            "ns::Parser::operator<(int) const": 6,
            "ns::Parser::operator*() const": 7,
            "ns::twice<double>(double)": 10,
        }
        self.assertEqual(counts(report), expected)

    @needs_program("rustc")
    def test_rust_in_both_manglings(self):
        for flags in "", "-C symbol-mangling-version=v0":
            with self.subTest(flags=flags):
                program = build("names/store.rs", flags=flags)
                report = self.profile(program, "-f", "store::work,<Disk as Store>::get,Disk::flush")
                self.assertEqual(sorted(counts(report).values()), [10, 20, 30])
                self.assertCounts(report, "store::work", 10)
                self.assertCounts(report, "<store::Disk as store::Store>::get", 20)
                by_trait = self.names(program, "store::Store::*")
                self.assertEqual(by_trait, ["<store::Disk as store::Store>::get"])

    @needs_program("go")
    def test_go_stripped_or_not(self):
        for flags in "", "-ldflags=-s":
            with self.subTest(flags=flags):
                program = build("names/server.go", flags=flags)
                patterns = "main.(*Server).Handle,main.Twice,main.(*Stack).Push"
                report = self.profile(program, "-f", patterns)
                self.assertEqual(sorted(counts(report).values()), [10, 30, 40])
                self.assertCounts(report, "main.(*Server).Handle", 10)


@needs_privilege
class Symbols(NamesCase):
    def test_clones_fold_with_no_call_counted_twice(self):
        for flags in "", "-fno-optimize-sibling-calls":
            with self.subTest(flags=flags):
                report = self.profile(build("names/clones.c", flags=flags), "-f", "scale,split")
                self.assertEqual(counts(report), {"scale": 30, "split": 107})

    def test_the_forms_of_a_destructor_are_one_call(self):
        for cc, flags in ("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O0"):
            with self.subTest(cc=cc, flags=flags):
                program = build("names/destructors.cc", cc=cc, flags=flags)
                report = self.profile(program, "-f", "Connection::~Connection")
                self.assertEqual(counts(report), {"Connection::~Connection()": 20})

    def test_a_destructor_that_destroys_others_of_its_class(self):
        for flags in "-O0", "-O2":
            program = build("names/destructors.cc", cc="clang++", flags=flags)
            self.assertCounts(self.profile(program, "-f", "Node::~Node"), "Node::~Node()", 40)

    def test_aliases_are_probed_once(self):
        report = self.profile(plain(), "-f", "other_name,alias")
        self.assertEqual(counts(report), {"other_name": 20})

    def test_inlined_copies_are_mentioned(self):
        report = self.profile(plain(), "-f", "square")
        self.assertCounts(report, "square", 5)
        self.assertRegex(" ".join(report["warnings"]), "square.*inlined")

    def test_an_address_in_a_stripped_program(self):
        stripped, _ = self.split(plain())
        address = address_of(plain(), "hidden")
        report = self.profile(stripped, "-f", f"plain:{address:#x}")
        self.assertEqual(counts(report), {f"plain+{address:#x}": 1000})

    def test_a_debug_file_names_what_is_probed_in_the_program(self):
        stripped, debug = self.split(plain())
        report = self.profile(stripped, "-f", "hidden", "--debug-file", debug)
        self.assertCounts(report, "hidden", 1000)
        self.assertEqual(report.row("hidden")["object"], str(stripped))

    def test_link_layouts(self):
        layouts = (
            "-fuse-ld=lld",
            "-fuse-ld=lld -no-pie",
            "-fuse-ld=mold",
            "-static-pie",
            "-no-pie -Wl,-Ttext-segment=0x70000000",
            "-fuse-ld=lld -Wl,--image-base=0x3000000",
            "-Wl,-z,noseparate-code",
            "-Wl,--section-start=.text=0x900000",
        )
        for flags in layouts:
            with self.subTest(flags=flags):
                report = self.profile(plain(*flags.split()), "-f", "hidden")
                self.assertCounts(report, "hidden", 1000)


@needs_privilege
class Ifuncs(Case):
    def assertSeesTheLoop(self, report):
        for name in "strlen", "memcpy":
            self.assertTrue(1000 <= report.entries(name) < 1100, report.row(name))

    @guests_too
    def test_not_yet_bound(self):
        program = build("hazards/ifunc.c", flags="-fno-builtin -Wl,-z,lazy")
        self.assertSeesTheLoop(self.profile(program, "-f", "libc:strlen,libc:memcpy"))

    def test_in_a_launched_command(self):
        program = build("hazards/ifunc.c", flags="-fno-builtin")
        profiler = self.attach("-f", "libc:strlen,libc:memcpy", "--", program)
        profiler.send("\n", last=True)
        self.assertSeesTheLoop(profiler.report())

    def test_the_choice_is_the_targets_and_not_ours(self):
        program = build("hazards/ifunc.c", flags="-fno-builtin -Wl,-z,lazy")
        target = self.start(program, env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-AVX512VL"})
        profiler = self.attach("-p", target.pid, "-f", "libc:strlen")
        self.finish(target)
        self.assertGreaterEqual(profiler.report().entries("strlen"), 1000)

    def test_a_programs_own(self):
        for flags in "", "-static":
            with self.subTest(flags=flags):
                report = self.profile(build("names/chooser.c", flags=flags), "-f", "pick")
                self.assertEqual(counts(report), {"pick": 100})


class Advice(NamesCase):
    def test_a_python_or_java_name_needs_no_debug_symbols(self):
        for sign, language in ("Py_BytesMain", "Python"), ("JLI_Launch", "Java"):
            source = generated("host.c", f"void {sign}(void); void start(void) {{ {sign}(); }}")
            message = self.refusal(build(source, flags="-s -shared -fPIC"), "Shop.checkout")
            self.assertIn(f"written in {language}", message)
            self.assertNotIn("debug", message)

    def test_a_usdt_probe_is_said_to_be_one(self):
        program = build("names/usdt.c", flags="-s")
        for name in "order__paid", "shop:order__paid":
            self.assertIn("is a USDT probe; write usdt:shop:order__paid", self.refusal(program, name))
        self.assertNotIn("USDT", self.refusal(program, "order__"))

    @needs_privilege
    def test_a_usdt_probe_without_its_provider_is_not_waited_for(self):
        program = shutil.copy(build("names/usdt.c"), self.tmp / "store")
        result = self.ebprof("-f", "usdt:order__paid", "--", program, status=1)
        self.assertIn("write usdt:shop:order__paid", result.stderr)

    @needs_program("rustc")
    def test_an_inlined_rust_function(self):
        text = """#[inline(always)] fn triple(n: usize) -> usize { n * 3 }
                  fn main() { println!("{}", triple(std::env::args().count())); }"""
        program = build(generated("inlined.rs", text), flags="-g")
        self.assertIn("#[inline(never)]", self.refusal(program, "triple"))


class DebugFiles(NamesCase):
    def test_a_stripped_program_says_what_to_do(self):
        stripped, _ = self.split(plain())
        self.assertRegex(self.refusal(stripped, "hidden"), "stripped.*--debug-file")

    def test_listing_a_stripped_program_blames_no_pattern(self):
        stripped, _ = self.split(plain())
        self.assertRegex(self.refusal(stripped), "^ebprof: [^*]* is stripped.*--debug-file")

    def test_debuglink(self):
        stripped, debug = self.split(plain())
        self.execute("objcopy", f"--add-gnu-debuglink={debug}", stripped)
        shutil.move(debug, stripped.parent)
        self.assertEqual(self.names(stripped, "hidden"), ["hidden"])

    def test_minidebuginfo(self):
        stripped, debug = self.split(plain())
        self.execute("xz", debug)
        self.execute("objcopy", f"--add-section=.gnu_debugdata={debug}.xz", stripped)
        self.assertEqual(self.names(stripped, "hidden"), ["hidden"])

    @needs_privilege
    def test_by_build_id_within_a_container(self):
        stripped, debug = self.split(plain())
        identity = build_id(stripped)
        folder = f"/usr/lib/debug/.build-id/{identity[:2]}"
        script = f"""mount -t tmpfs none /usr/lib/debug && mkdir -p {folder} &&
                     cp {debug} {folder}/{identity[2:]}.debug && exec {stripped}"""
        target = self.start("unshare", "--mount", "sh", "-c", script)
        self.assertEqual(self.names("-p", target.pid, "hidden"), ["hidden"])

    def test_debuginfod_only_when_asked_for(self):
        stripped, debug = self.split(plain())
        served = self.tmp / "served/buildid" / build_id(stripped)
        served.mkdir(parents=True)
        shutil.move(debug, served / "debuginfo")

        class Quiet(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                pass

        handler = functools.partial(Quiet, directory=self.tmp / "served")
        with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                env = {
                    "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                    "DEBUGINFOD_CACHE_PATH": self.tmp / "cache",
                    "no_proxy": "127.0.0.1",
                }
                self.assertIn("hidden", self.refusal(stripped, "hidden", env=env))
                self.assertEqual(self.names("--debuginfod", stripped, "hid*", env=env), ["hidden"])
            finally:
                server.shutdown()

    def test_one_from_another_build_is_rejected(self):
        _, debug = self.split(plain("-O1"))
        self.assertIn("another build", self.refusal(plain(), "--debug-file", debug))


class Listing(NamesCase):
    def test_columns_without_root(self):
        result = self.ebprof_unprivileged("list", self.private_copy(plain()), "hidden")
        size = int(re.search(r"(?m)^\w+ (\w+) t hidden$", output_of("nm", "-S", plain()))[1], 16)
        self.assertRegex(result.stdout, rf"hidden +plain +{size} +(low|medium|high) +plain.c:\d+")

    def test_a_process_with_its_libraries(self):
        target = self.start(plain())
        self.assertEqual(self.names("-p", target.pid, "hidden,libc:puts"), ["hidden", "puts"])

    @needs_privilege
    def test_a_library_in_memory_goes_by_the_name_that_it_was_given(self):
        library = build("hazards/plugin.c", flags="-shared -fPIC", name="libplugin.so")
        with open(os.memfd_create("libplugin.so"), "wb") as memory:
            memory.write(library.read_bytes())
            memory.flush()
            path = f"/proc/{os.getpid()}/fd/{memory.fileno()}"
            target = self.start(plain(), env={"LD_PRELOAD": path})
        for name in "libplugin.so", "libplugin", "memfd:libplugin.so":
            self.assertEqual(self.names("-p", target.pid, f"{name}:plugin_work"), ["plugin_work"])

    def test_overloads_templates_and_exclusions(self):
        program = build("names/overloads.cc")
        self.assertEqual(
            self.names(program, "parse(const char *, char)"), ["parse(char const*, char)"]
        )
        self.assertEqual(
            self.names(
                program, "ns::*", "-x", "Parser::operator*(*),peek,twice<int>,*operator[+<]"
            ),
            ["ns::Parser::next()", "ns::twice<double>(double)"],
        )

    def test_every_listed_name_of_libstdcpp_selects_itself(self):
        library = output_of("g++", "-print-file-name=libstdc++.so.6").strip()
        names = self.names(library)
        self.assertGreater(len(names), 3000)
        (self.tmp / "all").write_text("\n".join(names))
        self.assertEqual(self.names(library, f"@{self.tmp}/all"), names)

    def test_a_list_saved_on_windows(self):
        for encoding in "utf-8-sig", "utf-16":
            (self.tmp / "list").write_text("hidden\r\n\r\n# old\r\nalias  # new\r\n", encoding)
            self.assertEqual(self.names(plain(), f"@{self.tmp}/list"), ["alias", "hidden"])

    def test_misses_are_explained(self):
        inside = address_of(plain(), "hidden") + 1
        cases = {
            "hiden": "did you mean hidden",
            "gone": "inlined",
            "counter": "variable",
            "libnone:hidden": "no object libnone",
            f"plain:{inside:#x}": f"starts at {inside - 1:#x}",
        }
        for pattern, expected in cases.items():
            self.assertIn(expected, self.refusal(plain(), pattern))

    @needs_program("rustc")
    def test_a_misspelling_is_compared_with_each_way_to_write_a_name(self):
        refusal = self.refusal(build("names/store.rs"), "Store::gte")
        self.assertIn("did you mean <store::Disk as store::Store>::get", refusal)

    def test_damaged_files_give_a_message(self):
        whole = plain().read_bytes()
        for content in b"", b"#!/bin/sh\n", whole[:40], whole[:1000]:
            (self.tmp / "bad").write_bytes(content)
            self.assertIn(str(self.tmp / "bad"), self.refusal(self.tmp / "bad"))

    def test_control_bytes_in_names_never_reach_the_terminal(self):
        program = self.private_copy(plain(), "a\x1b[2Jb")
        self.execute("objcopy", "--redefine-sym=hidden=hid\x1bden", program)
        shown = self.ebprof("list", program).stdout + self.refusal(program, "hidden")
        self.assertEqual(shown.count(r"hid\x1bden"), 2)
        self.assertNotIn("\x1b", shown)


@needs_privilege
class Many(Case):
    def program(self, count):
        functions = "".join(
            f".type op_{i},@function\nop_{i}: push %rbx; pop %rbx; ret\n.size op_{i},3\n"
            for i in range(count)
        )
        calls = "".join(f"call op_{i}\n" for i in range(count))
        caller = f".globl call_all\n.type call_all,@function\ncall_all:\n{calls}ret\n"
        source = f'{functions}{caller}.section .note.GNU-stack,"",@progbits\n'
        main = """#include "fixture.h"
            void call_all(void);
            int main(void) { wait_for_line(); call_all(); puts("ok"); }"""
        return build(generated("many.c", main), generated("ops.S", source))

    def test_five_thousand_by_name(self):
        (self.tmp / "list").write_text("".join(f"op_{i}\n" for i in range(5000)))
        report = self.profile(self.program(5000), "-f", f"@{self.tmp}/list")
        self.assertEqual(counts(report), {f"op_{i}": 1 for i in range(5000)})

    def test_too_many_is_a_refusal_that_states_the_limit(self):
        target = self.start(self.program(50001))
        self.assertIn("50000", self.ebprof("-p", target.pid, "-f", "op_*", status=1).stderr)
        self.finish(target)
