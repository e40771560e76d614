"""libebprof as a C program uses it. The scenarios are in fixtures/library."""

import re

from harness import BUILD, ROOT, Case, build, generated, guests_too, needs_privilege

LINKING = [f"-I{ROOT}/include", f"-L{BUILD}", "-lebprof", f"-Wl,-rpath,{BUILD}"]
HEADERS = "".join(path.read_text() for path in sorted((ROOT / "include").rglob("*.h")))
API = set(re.findall(r"(?m)^EBPROF_API [^(]*?(ebprof_\w+)\(", HEADERS))


def linked(source, *flags):
    """The macro has the program built anew when the headers change."""
    stamp = generated("headers", HEADERS).parent.name
    return build(source, flags=[*flags, f"-DHEADERS={stamp}", *LINKING])


class Interface(Case):
    def test_exports_the_api_and_nothing_else(self):
        for library, table in ("libebprof.so", "--dynamic"), ("libebprof.a", "--extern-only"):
            with self.subTest(library):
                symbols = self.execute("nm", table, "--defined-only", BUILD / library).stdout
                self.assertEqual(set(re.findall(r"(?m)^\w+ [^A] (\w+)", symbols)), API)

    def test_header_is_strict_c_and_cpp(self):
        source = "#include <ebprof.h>\nint main(void) { return puts(ebprof_version()) < 0; }\n"
        version = self.ebprof("--version").stdout.removeprefix("ebprof ")
        for name, standard in ("version.c", "-std=c99"), ("version.cc", "-std=c++11"):
            with self.subTest(name):
                strict = [standard, "-Wall", "-Wextra", "-pedantic", "-Werror"]
                program = linked(generated(name, source), *strict)
                self.assertEqual(self.execute(program).stdout, version)


@needs_privilege
class Scenarios(Case):
    def check(self, source, scenario, *flags):
        result = self.execute(linked(f"library/{source}.c", *flags), scenario, cwd=self.tmp)
        self.assertEqual((result.stdout, result.stderr), ("ok\n", ""))

    def control(self, scenario):
        self.check("control", scenario, "-fsanitize=leak")

    def listeners(self, scenario):
        self.check("listeners", scenario, "-fsanitize=leak")

    def changes(self, scenario):
        self.check("changes", scenario, "-fsanitize=leak")

    def test_add_and_remove(self):
        self.changes("add_and_remove")

    def test_a_late_row_has_its_own_time_and_moves_no_other(self):
        self.changes("late_rows")

    def test_python_functions_come_and_go(self):
        self.changes("python")

    def test_wrong_changes_are_refused(self):
        self.changes("refusals")

    def test_down_to_callees_and_back(self):
        self.changes("down_and_back")

    @guests_too
    def test_no_call_is_missed_while_the_programs_are_replaced(self):
        self.check("changes", "no_gap")

    def test_callees_bring_a_budget_to_a_run_of_samples(self):
        self.changes("from_samples")

    def test_switch_on(self):
        self.changes("switch_on")

    def test_switch_on_causes(self):
        self.changes("causes_on")

    def test_a_program_built_for_a_release_still_runs(self):
        releases = sorted(ROOT.glob("tests/abi/*/include"))
        self.assertTrue(releases)
        for headers in releases:
            with self.subTest(headers.parent.name):
                self.check("released", "", f"-I{headers}")

    def test_pause_reset_and_mark(self):
        self.control("pause_reset_and_mark")

    def test_write_read_and_merge(self):
        self.control("write_read_and_merge")

    def test_two_profilers(self):
        self.control("two_profilers")

    def test_two_threads(self):
        self.control("two_threads")

    def test_snapshots_under_load_invent_no_unfinished_calls(self):
        self.control("snapshots_under_load")

    def test_command(self):
        self.control("command")

    def test_stop_inside_the_start(self):
        self.check("recovery", "stop_inside_the_start", "-fsanitize=leak")

    def test_resume_after_a_failure(self):
        self.check("recovery", "resume_after_a_failure", "-fsanitize=leak")

    def test_slow_calls_name_their_function_under_hot(self):
        self.check("recovery", "slow_calls_name_their_function_under_hot")

    def test_misuse_is_refused(self):
        self.control("misuse")

    def test_leaves_no_descriptor_thread_or_memory(self):
        self.control("leaves_nothing")

    def test_all_or_chosen_functions(self):
        self.listeners("all_or_chosen_functions")

    def test_unsubscribe_inside_a_callback(self):
        self.listeners("unsubscribe_inside_a_callback")

    def test_stop_inside_a_callback(self):
        self.listeners("stop_inside_a_callback")

    def test_events_flow_only_while_heard(self):
        self.listeners("events_flow_only_while_heard")

    def test_every_event_precedes_the_end(self):
        self.listeners("every_event_precedes_the_end")

    def test_slow_calls_heap_marks_and_exit(self):
        # With the C library's own allocator, which the sanitizer would replace.
        self.check("listeners", "another_process")

    def test_dropped_heap_events_are_told(self):
        self.check("listeners", "dropped_heap_events_are_told")

    def test_a_flood_of_calls_costs_no_other_record(self):
        self.check("listeners", "a_flood_of_calls_costs_no_other_record")

    def test_a_program_does_not_hear_of_its_own_polling(self):
        self.check("listeners", "polling_makes_no_events")
