"""What a thread, goroutine or process leaves in the kernel's maps goes when it does."""

import signal

from harness import Case, build, guests_too, needs_privilege, needs_program, wait_until

OWN_PID_NAMESPACE = "unshare", "--pid", "--kill-child", "--mount-proc"


@needs_privilege
@needs_program("go")
class Goroutines(Case):
    def check_parked(self, *next_program):
        """Together they leave more open calls than the table holds."""
        targets = [self.start(build("leftovers/parked.go"), *next_program) for _ in range(6)]
        pids = ",".join(str(target.pid) for target in targets)
        profiler = self.attach("-p", pids, "-f", "main.work,main.park")
        for target in targets:
            target.send()
            target.wait_for_stdout("ok")
        report = profiler.stop()
        self.assertCounts(report, "main.work", calls=6000)
        self.assertCounts(report, "main.park", calls=0, unfinished=240000)

    def test_open_calls_go_when_their_process_exits(self):
        self.check_parked()

    def test_open_calls_go_when_their_process_executes_a_program(self):
        self.check_parked("/bin/sh", "-c", "echo ok; read line")

    @guests_too
    def test_a_new_goroutine_does_not_end_a_dead_ones_span(self):
        report = self.profile(build("leftovers/spans.go"), "--span", "step=main.begin,main.end")
        span = report.row("step", "spans")
        self.assertEqual((span["calls"], span["unfinished"]), (100, 100))


@needs_privilege
class ReusedIds(Case):
    def check(self, kind):
        command = build("leftovers/reused_ids.c"), kind
        options = "--span", "step=begin,end", "--follow"
        profiler = self.launch(*options, "--", *command, prefix=OWN_PID_NAMESPACE)
        span = profiler.report().row("step", "spans")
        self.assertEqual(profiler.stdout, "ok\n")
        self.assertEqual((span["calls"], span["unfinished"]), (1, 10))

    @guests_too
    def test_a_new_thread_does_not_end_a_dead_ones_span(self):
        self.check("threads")

    def test_a_new_process_does_not_end_a_dead_ones_span(self):
        self.check("processes")


@needs_privilege
class ControlEvents(Case):
    def test_a_dropped_request_is_counted_and_sent_again(self):
        target = self.start(self.private_copy(build("leftovers/full_ring.c")))
        profiler = self.attach("-p", target.pid, "-f", "relay", "--returns", "sites")
        probes = len(target.breakpoints())
        profiler.signal(signal.SIGSTOP)
        target.send()
        target.wait_for_stderr("calls=1")
        profiler.signal(signal.SIGCONT)

        def has_return_site():
            target.send()
            return len(target.breakpoints()) > probes

        wait_until(has_return_site, "a probe at the return site")
        self.finish(target)
        self.assertGreater(profiler.report().losses()["control_events"], 1000)
