"""The full-screen view, in tmux and on bare pseudo-terminals."""

import fcntl
import os
import pty
import re
import shlex
import signal
import struct
import subprocess
import termios
from pathlib import Path

from harness import EBPROF, TIMEOUT, Case, Report, build, needs_privilege, needs_program, wait_until

FUNCTIONS = "serve,parse,store"
PROMPT = "shell>"
TABLE_LINE = re.compile(r"(?m)^ (serve|parse|store)\b[^─\n]* \d+ +\d")


class Terminal:
    """A shell in a tmux server of its own."""

    def __init__(self, case, columns=80, lines=24):
        self.socket, self.folder = case.tmp / "tmux", case.tmp
        case.spawn("tmux", "-u", "-S", self.socket, "-f", "/dev/null", "-D", stdin=subprocess.DEVNULL)
        wait_until(self.socket.exists, "tmux")
        shell = f"exec env PS1='{PROMPT} ' HISTFILE= LC_ALL=C.UTF-8 NO_COLOR= dash -i"
        self.tmux("new-session", "-d", "-x", columns, "-y", lines, "-c", case.tmp, shell)
        self.wait_for(PROMPT)

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", self.socket, *map(str, arguments)]
        return subprocess.run(
            command, check=True, capture_output=True, encoding="utf-8", timeout=TIMEOUT
        ).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.press("-l", line)
        self.press("Enter")

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def property(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def flags(self):
        text = "alternate screen #{alternate_on}, cursor #{cursor_flag}, keypad #{keypad_cursor_flag}"
        return self.tmux("display-message", "-p", text).strip()

    def wait(self, condition, what):
        def check():
            screen = self.screen()
            return condition(screen) and screen

        try:
            return wait_until(check, what)
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{self.screen()}") from None

    def wait_for(self, pattern):
        return self.wait(lambda screen: re.search(pattern, screen), repr(pattern))

    def wait_for_rows(self, *names):
        return self.wait(lambda screen: tuple(TABLE_LINE.findall(screen)) == names, str(names))

    def job(self):
        shell = self.property("pane_pid")
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text())

    def modes(self):
        with open(self.property("pane_tty"), "rb", buffering=0) as tty:
            return termios.tcgetattr(tty)


@needs_privilege
@needs_program("tmux")
class LiveView(Case):
    def view(self, *arguments, program=None, prefix="", **size):
        self.target = self.spawn(program or build("steady.c"))
        terminal = Terminal(self, **size)
        self.shell_modes = terminal.modes()
        command = [EBPROF, "-p", self.target.pid, "-i", "0.1", *(arguments or ["-f", FUNCTIONS])]
        terminal.enter(f"ulimit -c 0; {prefix} {shlex.join(map(str, command))}")
        terminal.wait_for(r"lost \d+ +probes cost")
        self.assertEqual(terminal.flags(), "alternate screen 1, cursor 0, keypad 1")
        return terminal

    def assertRestored(self, terminal):
        terminal.wait_for(rf"{PROMPT}\s*\Z")
        self.assertEqual(terminal.modes(), self.shell_modes)
        self.assertEqual(terminal.flags(), "alternate screen 0, cursor 1, keypad 0")

    def test_sorts_filters_and_leaves_the_final_table(self):
        terminal = self.view()
        terminal.press("i")
        terminal.wait_for("whole run")
        terminal.wait_for_rows("serve", "store", "parse")
        terminal.wait_for(r"(?m)^ serve .*[▁-▇]{4}$")
        terminal.press("I")
        terminal.wait_for_rows("parse", "store", "serve")
        terminal.press("Right", "Right", "Right")
        terminal.wait_for("function▲")
        terminal.wait_for_rows("parse", "serve", "store")
        terminal.enter("/STO")
        terminal.wait_for_rows("store")
        terminal.wait_for("── store ─")
        terminal.press("Escape")
        terminal.wait_for_rows("parse", "serve", "store")
        terminal.press("-l", "\x1b[4;99~")  # No terminal has this key, and its 4 must not switch panes.
        terminal.press("End")
        terminal.wait_for(r"(?s) 3/3.*── store ─.*█.*└[\d.]+ ms")
        terminal.press("?")
        terminal.wait_for("save a report")
        terminal.press("q")
        self.assertRestored(terminal)
        self.assertRegex(terminal.screen("-J", "-S", "-"), r"(?is)median.*store")

    def test_the_findings_are_in_the_notes_and_stay_in_sight_at_the_end(self):
        terminal = self.view("-f", FUNCTIONS, "--tree", "--slow", "1ms", lines=16)
        terminal.wait_for(r"(?m)^ serve .* [1-9]")
        terminal.press("6")
        terminal.wait_for(r"Findings.*\n +Time: +\w+ has")
        terminal.press("q")
        self.assertRestored(terminal)
        self.assertRegex(terminal.screen(), rf"Next: +sudo ebprof -p {self.target.pid} -f")

    def test_panes_show_what_was_recorded(self):
        terminal = self.view(
            "-f", FUNCTIONS, "--tree", "--slow", "1ms", "--heap", "--by", "thread", columns=100
        )
        terminal.wait_for(r"category +calls")
        terminal.press("2")
        terminal.wait_for(r"(?m)^ ▾ serve .*\n +store .*\n +parse ")
        terminal.press("-")
        # A call of `serve` that was under way at the attach leaves its callees at the top.
        terminal.wait_for(r"(?m)^ ▸ serve .*\n(?!  +\S)")
        terminal.press("3")
        terminal.wait_for(r"(?s)off CPU.* \d main")
        terminal.press("4")
        terminal.wait_for("keep_entry < store < serve < main")
        terminal.press("6")
        terminal.wait_for(rf"(?s)Not measured.* {self.target.pid} +steady")

    def test_every_pane_marks_a_throttled_row(self):
        options = "--group", "all=parse,store", "--tree", "--slow", "1ns", "--budget", "0.001"
        terminal = self.view(*options, columns=100)
        terminal.wait_for(r"all ~ \[group\]")
        terminal.press("2")
        terminal.wait_for(r"(?s)of caller.*parse ~")
        terminal.press("3")
        terminal.wait_for(r"(?s)~ partial.*(parse|store) ~")

    def calls(self, terminal, name):
        row = rf"(?m)^ {name}\D+([1-9]\d*) "
        return int(re.search(row, terminal.wait_for(row))[1])

    def test_panes_switch_on_and_rows_keep_their_figures(self):
        terminal = self.view(columns=100)
        terminal.press("i")
        terminal.wait_for(r"(?ms)whole run.*^ serve\D+\d{3}")
        before = self.calls(terminal, "serve")
        shown = {"2": "▾ serve", "3": r"(?s)off CPU.* \d main", "4": "keep_entry <", "5": "usleep"}
        for key, pattern in shown.items():
            terminal.press(key)
            terminal.wait_for("Press o to start")
            terminal.press("o")
            terminal.wait_for(pattern)
        terminal.press("1")
        terminal.wait_for(r"(?s)median.* causes .*S sleep")
        self.assertGreater(self.calls(terminal, "serve"), before)

    def test_goes_down_and_back(self):
        terminal = self.view("-f", "serve", columns=100)
        terminal.press("i", "b")
        terminal.wait_for("nothing to go back from")
        terminal.press("c")
        terminal.wait_for(r"(?ms)↓ serve.*^ ▾ serve [^\n]*\n +store .*parse ")
        terminal.enter("/store")
        terminal.press("End", "c")
        terminal.wait_for(r"(?s)↓ store.*▾ store .*keep_entry")
        terminal.press("b")
        terminal.wait_for("↓ serve")
        terminal.press("1")
        self.assertStopped(terminal, "keep_entry", counting="store")
        terminal.press("b")
        terminal.wait(lambda screen: "↓" not in screen, "the top")
        self.assertStopped(terminal, "store", counting="serve")

    def assertStopped(self, terminal, name, counting):
        """The row gains no calls in the last interval, and keeps those that it had."""
        terminal.press("i")
        terminal.wait_for(rf"(?ms)last .*^ {counting}\D+[1-9].*^ {name}\D+0 ")
        terminal.press("i")
        terminal.wait_for("whole run")
        self.assertGreater(self.calls(terminal, name), 0)

    def test_going_down_does_not_take_a_name_for_a_file_of_patterns(self):
        program = self.private_copy(build("steady.c"))
        terminal = self.view("-f", "store", program=program.rename(self.tmp / "a,@patterns"))
        terminal.wait_for("── store")
        terminal.press("c")
        terminal.wait_for("cannot be chosen by its name")

    def test_adds_a_function_by_name(self):
        terminal = self.view("-f", "serve")
        terminal.enter("astoer")
        terminal.wait_for(r"(?s)stoer.*store")
        terminal.enter("astore")
        self.assertGreater(self.calls(terminal, "store"), 0)

    def test_a_row_and_a_slow_call_show_their_causes(self):
        options = "-f", "handle", "--why", "--slow", "35ms"
        terminal = self.view(*options, program=build("handler.c"), prefix="NO_COLOR=1", columns=120)
        terminal.press("i")
        terminal.wait_for(r"(?ms)^ handle [^\n]*% [CQLS]{10} .*L lock \d")
        terminal.press("3")
        wait = r"waited .* lock in .*take_lock < handle.*\n +woken by handler .*hold_lock"
        # On a busy machine, the slowest calls may have waited only for a CPU.
        terminal.wait(lambda screen: re.search(wait, screen) or terminal.press("Down"), wait)
        terminal.press("Enter", "End")
        terminal.wait_for(r"\d+ \w+  \[kernel\]")

    def test_a_pid_alone_opens_on_the_samples(self):
        terminal = self.view("-d", "600", program=build("handler.c"))
        terminal.wait_for(r"(?s)▶all work .*digest < handle")

    def test_opens_on_the_samples_and_goes_down_from_a_frame(self):
        terminal = self.view("--sample", program=build("handler.c"), columns=100, lines=30)
        terminal.wait_for(r"(?s)▶all work .*▏other waits .*▏cpu .*digest < handle < main")
        terminal.wait_for(r"\d\d(\.\d)? ms +digest")  # One stray sample no longer outweighs it.
        terminal.press("c")
        terminal.wait_for("select a function")
        terminal.press("Right")
        terminal.wait_for(r"(?s)▶other waits .*nothing to do.*pause_briefly < handle")
        terminal.press("Left", "/", *"digest", "Enter", "End", "Up")
        terminal.wait_for(r"(?s)▶handle.*▏digest.*── handle ─")
        terminal.press("c")
        terminal.wait_for(r"(?s)▾ handle .*pause_briefly")
        terminal.press("b")
        terminal.wait_for("all work")

    def test_pause_mark_save_and_reset(self):
        terminal = self.view()
        terminal.wait_for(r"(?m)^ serve +[1-9]")
        terminal.enter("mdeploy é")
        terminal.press("p")
        terminal.wait_for("PAUSED")
        terminal.enter("snow.json")
        terminal.wait_for("saved now.json")
        report = Report.load(self.tmp / "now.json")
        terminal.wait_for(rf"(?m)^ parse\D+{report.row('parse')['calls']} ")
        self.assertEqual([mark["name"] for mark in report["marks"]], ["deploy é"])
        terminal.enter("smissing/now.json")
        terminal.wait_for("No such file|does not exist")
        terminal.press("r")
        terminal.wait_for(r"(?m)^ parse +0 ")
        terminal.press("p")
        terminal.wait_for(r"(?m)^ parse\D+[1-9]")

    def test_survives_any_size(self):
        terminal = self.view("-f", FUNCTIONS, "--tree", "--slow", "1ms", "--by", "thread", "--why")
        for columns, lines in (1, 1), (7, 3), (200, 2), (20, 60), (30, 8):
            terminal.tmux("resize-window", "-x", columns, "-y", lines)
            terminal.press(*"2 Enter NPage 3 Enter 4 5 End Right Enter 6 End ? ? 1 Enter Enter m x Enter".split())
        terminal.tmux("resize-window", "-x", 170, "-y", 40)
        terminal.wait_for(r"calls +min +median +\+- +mean +p90 +p99 +max +total. +self")
        terminal.wait_for(r"\A(.*\n){39}.*Quit")

    def test_no_colour_and_no_unicode(self):
        terminal = self.view(prefix="NO_COLOR=1 LC_ALL=C")
        terminal.wait_for(r"(?s)-- serve -.*#")
        screen = terminal.screen("-e")
        self.assertTrue(screen.isascii(), screen)
        codes = {code for run in re.findall(r"\x1b\[([\d;]*)m", screen) for code in run.split(";")}
        self.assertIn("7", codes)
        self.assertLessEqual(codes, {"0", "1", "2", "4", "7", "39", "49"})

    def test_names_stay_text_and_keep_their_columns(self):
        program = self.private_copy(build("steady.c"))
        names = b"parse=n_\x1b]2;owned\x07\n\xff", "store=n_日本語".encode(), b"serve=n_" + b"x" * 3000
        self.execute("objcopy", *(b"--redefine-sym=" + name for name in names), program)
        terminal = self.view("-f", "n_*", program=program, columns=150)
        screen = terminal.wait(lambda screen: len(re.findall(r"(?m)^ n_.*%", screen)) == 3, "rows")
        self.assertIn(r"n_\x1b]2;owned\x07\x0a\xff", screen)
        self.assertIn(" n_日本語", screen)
        self.assertNotEqual(terminal.property("pane_title"), "owned")
        rows = [line.replace("日本語", "6 wide") for line in screen.splitlines() if line[:3] == " n_"]
        self.assertEqual([row.index("%") for row in rows], [rows[0].index("%")] * 3)

    def test_restores_the_terminal_when_stopped_or_killed(self):
        terminal = self.view()
        job = terminal.job()
        terminal.press("C-z")
        self.assertRestored(terminal)
        terminal.enter("fg")
        terminal.wait_for("probes cost")
        terminal.press("Down")
        terminal.wait_for(" 2/3")
        os.kill(job, signal.SIGSEGV)
        self.assertRestored(terminal)


@needs_privilege
class OddTerminals(Case):
    def attach_on_terminal(self, *arguments, term="xterm"):
        master, slave = pty.openpty()
        self.master = os.fdopen(master, "rb", buffering=0)
        self.addCleanup(self.master.close)
        self.slave = slave
        self.addCleanup(os.close, slave)
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        return self.attach(
            "-p", self.spawn(build("steady.c")).pid, "-f", FUNCTIONS, "-i", "0.1", *arguments,
            stdin=slave, stdout=slave, env={"TERM": term},
        )  # fmt: skip

    def read_until(self, text):
        seen = bytearray()
        os.set_blocking(self.master.fileno(), False)
        wait_until(lambda: seen.extend(self.master.read(65536) or b"") or text in seen, text)
        return seen

    def test_a_closed_terminal_ends_the_run_with_its_report(self):
        ebprof = self.attach_on_terminal()
        self.assertNotIn(b"\x1b[?1034h", self.read_until(b"Functions"), "Alt was changed")
        self.master.close()
        ebprof.wait()
        self.assertEqual(Report.load(ebprof.report_path).names(), ["parse", "serve", "store"])

    def test_a_stalled_terminal_does_not_stall_the_run(self):
        ebprof = self.attach_on_terminal("-d", "1")
        self.read_until(b"Functions")
        termios.tcflow(self.slave, termios.TCOOFF)
        wait_until(ebprof.report_path.exists, "the report")
        self.assertGreater(Report.load(ebprof.report_path).row("serve")["calls"], 0)

    def test_a_terminal_without_a_cursor_gets_plain_summaries(self):
        for term in "dumb", "no-such-terminal":
            with self.subTest(term):
                ebprof = self.attach_on_terminal(term=term)
                self.assertNotIn(b"\x1b", self.read_until(b"serve"))
                self.assertIsNone(ebprof.returncode)
