"""Finding processes: in containers, after their files have gone, and as they come and go.

-a, --comm, --cgroup and --follow put breakpoints in every process that maps the probed file, so
outside a guest they name a private copy. Following a command probes the system's loader too.
"""

import os
import pwd
import signal
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path

from harness import (
    EBPROF,
    Case,
    Report,
    build,
    free_port,
    guest_only,
    guests_too,
    needs_privilege,
    needs_program,
    wait_until,
)

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/lib/postgresql"))


def children_of(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_bytes().rsplit(b")", 1)[1].split()[1]) == pid:
                found.append(int(stat.parent.name))
        except OSError:
            pass  # It has exited.
    return found


def plugin():
    return build("hazards/plugin.c", flags="-shared -fPIC", name="libplugin.so")


class RoundsCase(Case):
    def rounds(self, name=None):
        return self.private_copy(build("rounds.c"), name)

    def round(self, target):
        """Has it call work() 100 times."""
        before = target.stdout.count("done")
        target.send()
        target.wait_for(lambda: target.stdout.count("done") > before, "a round")

    def calls_by_process(self, report, name="work"):
        return {share["pid"]: share["calls"] for share in report.row(name)["processes"]}


@needs_privilege
class Files(RoundsCase):
    def assertOneRound(self, target, pattern="work", pid=None):
        profiler = self.attach("-p", pid or target.pid, "-f", pattern)
        self.round(target)
        self.assertCounts(profiler.stop(), "work", 100)

    def test_a_deleted_program(self):
        program = self.rounds()
        target = self.start(program)
        program.unlink()
        self.assertOneRound(target, f"{program}:work")

    def test_a_replaced_program(self):
        program = self.rounds()
        target = self.start(program)
        self.private_copy(build("family.c")).rename(program)
        self.assertOneRound(target, f"{program}:work")

    def test_a_deleted_library_without_the_right_to_open_it(self):
        library = self.private_copy(plugin())
        target = self.start(self.rounds(), env={"LD_PRELOAD": library})
        library.unlink()
        limited = "setpriv", "--bounding-set=-sys_admin,-checkpoint_restore", EBPROF
        result = self.execute(*limited, "list", "-p", target.pid, "libplugin:*", status=1)
        self.assertIn("CAP_SYS_PTRACE, CAP_CHECKPOINT_RESTORE", result.stderr)

    def test_a_program_started_through_a_link(self):
        (self.tmp / "server").symlink_to(self.rounds())
        self.assertOneRound(self.start(self.tmp / "server"), "server:work")

    @guests_too
    def test_a_container_with_another_file_at_the_same_path(self):
        outside, inside = self.private_copy(build("family.c"), "app"), build("rounds.c")
        script = f"mount -t tmpfs none {outside.parent} && cp {inside} {outside} && exec {outside}"
        target = self.spawn("unshare", "--mount", "--pid", "--fork", "sh", "-c", script)
        self.round(target)
        self.assertOneRound(target, pid=children_of(target.pid)[0])

    def start_on_overlay(self, lower):
        top = tempfile.mkdtemp(dir=self.tmp)
        script = f"""mount -t tmpfs none {top} && cd {top} && mkdir upper work merged &&
            mount -t overlay none -o lowerdir={lower.parent},upperdir=upper,workdir=work merged &&
            exec merged/{lower.name}"""
        return self.start("unshare", "--mount", "sh", "-c", script)

    def test_an_overlay(self):
        self.assertOneRound(self.start_on_overlay(self.rounds()))

    def test_two_containers_of_one_image_are_each_counted_once(self):
        lower = self.rounds(f"image-{os.getpid()}")
        targets = [self.start_on_overlay(lower) for _ in range(2)]
        profiler = self.attach("--comm", lower.name, "-f", f"{lower.name}:work")
        for target in targets:
            self.round(target)
        self.assertEqual(sum(row["calls"] for row in profiler.stop()["functions"]), 200)

    def test_from_inside_a_container(self):
        script = f"""mkfifo input; {self.rounds()} <input >output & target=$!; exec 3>input
            echo >&3; until [ -s output ]; do sleep 0.01; done
            {EBPROF} -p $target -f work -o report.json 2>log 3>&- &
            until grep -qs 'ebprof: ' log; do sleep 0.01; done
            echo >&3; exec 3>&-; wait; cat log >&2"""
        for number, proc in enumerate((["--mount-proc"], [])):
            with self.subTest(proc=proc):
                folder = self.tmp / str(number)
                folder.mkdir()
                run = self.execute(
                    "unshare", "--pid", "--fork", *proc, "sh", "-c", script, cwd=folder
                )
                self.assertIn("ebprof: attached", run.stderr)
                self.assertCounts(Report.load(folder / "report.json"), "work", 100)

    def test_control_bytes_in_a_process_name_never_reach_the_terminal(self):
        target = self.start(self.rounds("a\x1b[2J\n) b"))
        profiler = self.attach("-p", target.pid, "-f", "work", "-v")
        self.round(target)
        self.assertCounts(profiler.stop(), "work", 100)
        self.assertNotIn("\x1b", profiler.stdout + profiler.stderr)


@needs_privilege
class LateCode(RoundsCase):
    def test_a_library_is_awaited_and_the_gap_reported(self):
        host = build("plugin_host.c")
        target = self.start(host, plugin())
        profiler = self.attach("-p", target.pid, "-f", "libplugin.so:plugin_work")
        self.round(target)
        profiler.wait_for_stderr("libplugin.so was loaded")
        self.round(target)
        report = profiler.stop()
        self.assertTrue(100 <= report.row("plugin_work")["calls"] <= 200)
        self.assertRegex(" ".join(report["warnings"]), r"libplugin.so.*\d [mu]?s")

    @guests_too
    def test_a_command_misses_no_call_in_a_late_library(self):
        command = build("hazards/late_dlopen.c"), plugin()
        profiler = self.attach("-f", "libplugin.so:plugin_work", "--", *command)
        profiler.send(last=True)
        self.assertCounts(profiler.report(), "plugin_work", 100)

    def test_a_commands_wait_for_probes_is_no_gap_and_in_no_time(self):
        command = build("plugin_host.c"), plugin()
        profiler = self.attach("-f", "main,libplugin.so:plugin_work", "--", *command)
        pid = profiler.wait_for_stderr(r"attached.*\((\d+)\)")[1]
        status = Path(f"/proc/{pid}/status")
        wait_until(lambda: "(sleeping)" in status.read_text(), "the command to read")
        profiler.signal(signal.SIGSTOP)
        wait_until(lambda: "(stopped)" in Path(f"/proc/{profiler.pid}/status").read_text())
        profiler.send(last=True)
        wait_until(lambda: "(tracing stop)" in status.read_text(), "the ptrace stop")
        time.sleep(0.5)
        profiler.signal(signal.SIGCONT)
        report = profiler.report()
        self.assertLess(report.row("main")["total_ns"], profiler.told()["main_ns"] - 0.25e9)
        self.assertEqual(report.losses(), {})

    def test_a_command_that_cannot_be_held_has_its_gap_reported(self):
        command = build("plugin_host.c"), "blocking", plugin()
        profiler = self.attach("-f", "libplugin.so:plugin_work", "--", *command)
        profiler.send()
        profiler.wait_for_stderr("gap of up to")
        profiler.send(last=True)
        self.assertEqual(profiler.report().losses(), {"late_probes": 1})

    def test_wrappers_that_exec(self):
        program, script = self.rounds(), self.tmp / "wrapper"
        script.write_text(f"#!/bin/sh\nexec env A=1 {program}\n")
        script.chmod(0o755)
        for command in ["env", program], [script]:
            with self.subTest(command=command):
                profiler = self.launch("-f", "work", "--", *command)
                profiler.send(last=True)
                self.assertCounts(profiler.report(), "work", 100)
                self.assertEqual(profiler.stdout, "done\n")

    def test_a_command_that_cannot_run(self):
        result = self.ebprof("-f", "work", "--", "no-such-command", status=1)
        self.assertIn("not found", result.stderr)


@needs_privilege
class Children(RoundsCase):
    def test_without_follow_they_are_neither_counted_nor_harmed(self):
        self.assertCounts(self.profile(build("family.c"), "-f", "work"), "work", 100)

    @guests_too
    def test_follow_across_fork(self):
        program = self.private_copy(build("family.c"))
        bystander = self.start(program)
        target = self.start(program)
        profiler = self.attach("-p", target.pid, "--follow", "-f", f"{program}:work")
        self.finish(bystander)
        self.finish(target)
        report = profiler.report()
        self.assertCounts(report, "work", 300)
        self.assertEqual(list(self.calls_by_process(report).values()), [100] * 3)

    def test_follow_across_exec(self):
        program, other = self.private_copy(build("family.c")), self.rounds()
        patterns = f"{program}:work,{other}:part"
        target = self.start(program, other)
        profiler = self.attach("-p", target.pid, "--follow", "-f", patterns)
        target.send()
        self.finish(target, "done\nok\n")
        report = profiler.report()
        self.assertCounts(report, "work", 300)
        self.assertCounts(report, "part", 100)

    @needs_program("/usr/sbin/nginx")
    def test_nginx_workers_old_and_new(self):
        nginx, port = self.private_copy("/usr/sbin/nginx"), free_port()
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        folders = " ".join(f"{kind}_temp_path {self.tmp};" for kind in kinds)
        (self.tmp / "conf").write_text(
            f"""daemon off; worker_processes 2; pid {self.tmp}/pid; events {{}}
            http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port}; return 204; }} }}"""
        )
        master = self.spawn(nginx, "-e", "stderr", "-c", self.tmp / "conf")
        master.wait_for(lambda: len(children_of(master.pid)) == 2, "its workers")
        profiler = self.attach(
            "-p", master.pid, "--follow", "-f", f"{nginx}:ngx_http_process_request"
        )

        def request(count):
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for _ in range(count):
                with direct.open(f"http://127.0.0.1:{port}/") as response:
                    self.assertEqual(response.status, 204)

        request(30)
        old = set(children_of(master.pid))
        master.signal(signal.SIGHUP)
        wait_until(lambda: not old & set(children_of(master.pid)), "new workers")
        request(20)
        master.signal(signal.SIGQUIT)
        self.assertEqual(master.wait(), 0)
        self.assertCounts(profiler.report(), "ngx_http_process_request", 50)

    @needs_program(POSTGRES / "postgres")
    def test_postgresql_back_ends(self):
        postgres, data = self.private_copy(POSTGRES / "postgres"), self.tmp / "data"
        nobody = pwd.getpwnam("nobody")
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "cwd": data}
        data.mkdir()
        os.chown(data, nobody.pw_uid, nobody.pw_gid)
        self.execute(POSTGRES / "initdb", "--no-sync", "--no-locale", "-A", "trust", data, **user)
        server = self.spawn(postgres, "-D", data, "-k", data, "-h", "", "-F", **user)
        self.addCleanup(lambda: (server.signal(signal.SIGQUIT), server.wait()))
        server.wait_for_stderr("ready to accept connections")
        profiler = self.attach("-p", server.pid, "--follow", "-f", f"{postgres}:pg_parse_query")
        for _ in range(3):
            queries = "select 1;\n" * 10 + "select (;);\n"
            psql = self.execute(
                POSTGRES / "psql", "-XAt", "-h", data, "postgres", input=queries, **user
            )
            self.assertEqual(psql.stdout, "1\n" * 10)
        report = profiler.stop()
        self.assertCounts(report, "pg_parse_query", 30, unfinished=3)
        self.assertEqual(list(self.calls_by_process(report, "pg_parse_query").values()), [10] * 3)


@needs_privilege
class Matching(RoundsCase):
    def assertPresentAndFuture(self, options, program, start_member, start_outsider=None):
        present = start_member()
        profiler = self.attach(*options, "-f", f"{program}:work")
        future = start_member()
        for target in present, future, future:
            self.round(target)
        if start_outsider:
            self.round(start_outsider())
        report = profiler.stop()
        self.assertCounts(report, "work", 300)
        self.assertEqual(self.calls_by_process(report), {present.pid: 100, future.pid: 200})

    @guests_too
    def test_all(self):
        program = self.rounds()
        self.assertPresentAndFuture(["-a"], program, lambda: self.start(program))

    def test_comm(self):
        name = f"{os.getpid()}-a-name-past-15-bytes"
        program = self.rounds(name)
        os.link(program, self.tmp / "outsider")
        self.assertPresentAndFuture(
            ["--comm", name],
            program,
            lambda: self.start(program),
            lambda: self.start(self.tmp / "outsider"),
        )

    def make_cgroup(self):
        mounts = (line.split() for line in Path("/proc/mounts").read_text().splitlines())
        root = next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)
        if not root or not os.access(root, os.W_OK):
            raise unittest.SkipTest("needs a writable cgroup2 mount")
        group = root / self.tmp.name
        for folder in group, group / "inner":
            folder.mkdir()
            self.addCleanup(folder.rmdir)
        return group

    def test_cgroup_and_those_below_it(self):
        program, group = self.rounds(), self.make_cgroup()
        script = f"echo $$ >{group}/inner/cgroup.procs && exec {program}"

        def start_member():
            member = self.start("sh", "-c", script)
            self.addCleanup(member.close)  # Before its group is removed.
            return member

        self.assertPresentAndFuture(
            ["--cgroup", group.name], program, start_member, lambda: self.start(program)
        )

    @guests_too
    def test_cgroups_tell_processes_apart(self):
        """Also one whose cgroup is gone, and from a cgroup namespace, as a container has."""
        program, group = self.rounds(), self.make_cgroup()
        for name in "gone", "profiler":
            (group / name).mkdir()
        self.addCleanup((group / "profiler").rmdir)
        self.addCleanup(lambda: (group / "gone").exists() and (group / "gone").rmdir())

        def joining(name):
            return ["sh", "-c", f'echo $$ >{group}/{name}/cgroup.procs && exec "$@"', "sh"]

        members = {}
        for name in "inner", "gone", ".":
            members[name] = self.start(*joining(name), program)
            self.addCleanup(members[name].close)  # Before its group is removed.
        paths = {name: os.path.normpath(f"/{group.name}/{name}") for name in members}
        pids = ",".join(str(member.pid) for member in members.values())
        profiler = self.attach(
            "-p", pids, "-f", "work", "--by", "cgroup",
            prefix=[*joining("profiler"), "unshare", "--cgroup"],
        )  # fmt: skip
        self.addCleanup(profiler.close)
        for name in "inner", "inner", "gone":
            self.round(members[name])
        members["gone"].close()
        (group / "gone").rmdir()
        profiler.stop()

        saved, merged = profiler.report_path, self.tmp / "merged.json"
        self.ebprof("merge", saved, saved, "-o", merged)
        for report, runs in (Report.load(saved), 1), (Report.load(merged), 2):
            calls = {paths["inner"]: 200 * runs, paths["gone"]: 100 * runs}
            by_key = {key: row["calls"] for key, row in report.categories("work").items()}
            self.assertEqual(by_key, calls)
            shares = report.row("work")["processes"]
            self.assertEqual({share["cgroup"]: share["calls"] for share in shares}, calls)
            self.assertEqual(
                {target["pid"]: target["cgroup"] for target in report["targets"]},
                {members[name].pid: paths[name] for name in members},
            )
        for form, text in ("text", "in {}\n"), ("csv", ",{}\n"), ("trace", '"labels":"{}"'):
            shown = self.ebprof("report", saved, "--format", form).stdout.replace("\r", "")
            self.assertIn(text.format(paths["gone"]), shown)

    def test_a_folder_is_no_cgroup(self):
        result = self.ebprof("--cgroup", self.tmp, "-f", f"{self.rounds()}:work", status=1)
        self.assertIn("not a cgroup", result.stderr)

    def test_an_unsafe_process_is_not_hurt_because_others_are_safe(self):
        flags = "-shared -fPIC -DLIBRARY -Wl,-soname,librelay.so"
        built = build("shared_relay.c", flags=flags, name="librelay.so")
        safe, throwing = (build("shared_relay.c", built, cc=cc) for cc in ("gcc", "g++"))
        library = self.private_copy(built)
        env = {"LD_LIBRARY_PATH": library.parent}
        present = self.start(safe, env=env)
        profiler = self.attach("-a", "-f", f"{library}:relay")
        self.finish(self.start(throwing, env=env))
        self.finish(present)
        self.assertCounts(profiler.stop(), "relay", 190, unfinished=10)


@guest_only
class WholeSystem(RoundsCase):
    @classmethod
    def setUpClass(cls):
        build("rounds.c")

    def test_a_followed_command_is_held_at_the_systems_loader(self):
        script = f"echo | {build('rounds.c')}; echo | {build('rounds.c')}; exit 3"
        profiler = self.launch("--follow", "-f", "work", "--", "sh", "-c", script)
        self.assertCounts(profiler.report(status=3), "work", 200)

    def test_a_system_library_in_every_process_but_ebprof(self):
        profiler = self.attach("-a", "-f", "libc:puts,libc:epoll_wait,libc:setpgid,rounds:work")
        target = self.start(build("rounds.c"))
        wait_until(target.breakpoints, "a helper to attach while calls are counted")
        for _ in range(3):
            self.round(target)
        report = profiler.stop()
        self.assertEqual(self.calls_by_process(report, "puts")[target.pid], 3)
        shares = report.row("epoll_wait").get("processes", [])
        self.assertNotIn(profiler.pid, [share["pid"] for share in shares])
        self.assertCounts(report, "setpgid", 0)  # Each of its helpers calls that.
