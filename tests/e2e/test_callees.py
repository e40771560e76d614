"""--callees. Changes during a run are in test_library.py."""

from harness import IN_GUEST, Case, build, guests_too, needs_privilege

DIRECT = ["direct", "getppid", "tail"]


@needs_privilege
class Callees(Case):
    def learn(self, *arguments, flags=("-O2",), fixture=()):
        """Attaches, and has the pointer followed once before its target has a probe."""
        target = self.start(build("callees.c", flags=list(flags)), *fixture)
        ebprof = self.attach("-p", target.pid, "--callees", "parent", "-v", *arguments)
        target.send()
        ebprof.wait_for_stderr("pointee in ")
        return target, ebprof

    @guests_too
    def test_every_kind_of_call(self):
        builds = [["-O2"], ["-O0", "-no-pie", "-fno-pic"], ["-O2", "-fno-plt"]]
        for flags in builds[:1] if IN_GUEST else builds:
            with self.subTest(flags):
                target, ebprof = self.learn("--budget", 100, flags=flags)
                self.finish(target)
                report = ebprof.report()
                self.assertLessEqual({"parent", "pointee", *DIRECT}, set(report.names()))
                self.assertNotIn("deeper", report.names())
                for name in "parent", *DIRECT:
                    self.assertCounts(report, name, calls=20)
                    self.assertEqual(report.row(name)["absent_ns"], 0)
                self.assertGreater(report.row("pointee")["since_ns"], 0)
                self.assertTrue(report["tree"])

    def test_exclusions_and_a_second_level(self):
        program = build("callees.c")
        report = self.profile(program, "--callees", "parent,direct", "-x", "getppid,pointee")
        self.assertCounts(report, "deeper", calls=10)
        self.assertFalse({"getppid", "pointee"} & set(report.names()))

    def test_a_busy_pointer_is_left_alone_and_its_callee_budgeted(self):
        target, ebprof = self.learn(fixture=["busy"])

        def is_throttled():
            target.wait_for_read()
            target.send()
            return "budget is spent: pointee" in ebprof.stderr and "no longer w" in ebprof.stderr

        ebprof.wait_for(is_throttled, "the budget")
        self.finish(target)
        report = ebprof.report()
        self.assertTrue(report.row("pointee")["throttled"])
        self.assertEqual(report.row("parent")["untimed"], 0)

    def test_a_command_from_its_first_call(self):
        ebprof = self.launch("--callees", "parent", "--", build("callees.c"))
        ebprof.send(last=True)
        report = ebprof.report()
        for name in "parent", *DIRECT:
            self.assertCounts(report, name, calls=10)

    def test_a_wrong_name(self):
        target = self.start(build("callees.c"))
        result = self.ebprof("-p", target.pid, "--callees", "parnet", status=1)
        self.assertRegex(result.stderr, "--callees: .*parent")
