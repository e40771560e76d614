"""make install, make deb and make portable, and what they ship."""

import json
import os
import re
import shlex

from harness import (
    BUILD, EBPROF, ROOT, Report, build, generated, guests_too, needs_privilege, needs_program,
    wait_until,
)  # fmt: skip
from on_demand import OnDemandCase

UNIT = ROOT / "packaging/ebprof.service"
DAEMONSET = ROOT / "packaging/daemonset.yaml"

# Names that would run a command if a shell expanded them.
HOSTILE = r"""
__asm__(".macro function name\n.type \"\\name\", @function\n\"\\name\": ret\n"
        ".size \"\\name\", 1\n.endm\n"
        "function \"odd$(>ran)\"\nfunction \"odd`>ran`\"\n");
namespace ns { __attribute__((noipa)) void parse(int) {} }
extern "C" int getchar();
extern "C" __attribute__((noipa)) void ordinary() {}
int main() { return getchar(); }
"""


class InstallCase(OnDemandCase):
    def make(self, *arguments):
        environment = {"MAKEFLAGS": ""}
        build_folder = f"BUILD={os.path.relpath(BUILD, ROOT)}"
        only_ours = f"ARCH={os.uname().machine}"
        command = ["make", "-C", ROOT, "-o", "all", build_folder, only_ours, *arguments]
        self.execute(*command, env=environment)

    def install(self):
        self.make("install", f"PREFIX={self.tmp}/prefix")
        return self.tmp / "prefix"

    def files(self, folder):
        return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}

    def capabilities(self, names):
        """For setpriv: only these, and the one that a kernel without multi links takes."""
        if re.search("(?m)^limited +uprobe_multi", self.ebprof("doctor").stdout):
            names = [*names, "SYS_ADMIN"]
        return ",".join(["-all", *("+" + name.lower().removeprefix("cap_") for name in names)])

    def target_of_another_user(self):
        """Its program has been deleted, too."""
        program = self.private_copy(build("on_demand.c"))
        target = self.start("setpriv", "--reuid=1234", "--regid=1234", "--clear-groups", program)
        program.unlink()
        return target

    def check_main_job(self, program, target, prefix=()):
        """Runs `program` away from the checkout, with no tool on its PATH."""
        arguments = ["-p", target.pid, "-f", "work", "--heap", "-o", "-", "--format", "json"]
        profiler = self.spawn(*prefix, "env", "PATH=/nowhere", program, *arguments, cwd="/")
        profiler.wait_for_stderr("ebprof: attached")
        target.send("25\n", last=True)
        self.assertEqual(profiler.wait(), 0)
        report = Report(json.loads(profiler.stdout))
        self.assertCounts(report, "work", calls=25)
        self.assertEqual(report["heap"]["allocations"], 25)


class Install(InstallCase):
    def test_destdir_and_uninstall(self):
        stage = self.tmp / "a stage"
        where = [f"DESTDIR={stage}", "PREFIX=/opt/tools"]
        self.make("install", *where)
        expected = {
            "bin/ebprof", "include/ebprof.h", "lib/libebprof.a", "lib/libebprof.so",
            "lib/libebprof.so.0", "lib/pkgconfig/libebprof.pc", "share/man/man1/ebprof.1",
            "lib/systemd/system/ebprof.service", "share/bash-completion/completions/ebprof",
            "share/zsh/site-functions/_ebprof",
        }  # fmt: skip
        self.assertLessEqual(expected, self.files(stage / "opt/tools"))
        settings = (stage / "opt/tools/lib/pkgconfig/libebprof.pc").read_text()
        self.assertIn("libdir=/opt/tools/lib\n", settings)
        self.make("uninstall", *where)
        self.assertEqual(self.files(stage), set())

    @needs_program("groff")
    def test_help_man_page_and_manual_list_the_same_options(self):
        in_help = re.findall(r"(?m)^  (?:(-\w), |    )(--[\w-]+)", self.ebprof("--help").stdout)
        self.assertGreater(len(in_help), 40)
        page = self.execute("groff", "-man", "-ww", "-Tascii", "-P-cbou", BUILD / "ebprof.1")
        self.assertEqual(page.stderr, "")
        options = page.stdout.partition("\n   Targets\n")[2].partition("\nSIGNALS")[0]
        self.assertEqual(re.findall(r"(?m)^ {7}(?:(-\w), )?(--[\w-]+)", options), in_help)
        manual = (ROOT / "docs/usage.md").read_text()
        self.assertEqual(re.findall(r"(?m)^\| (?:`(-\w)`, )?`(--[\w-]+)", manual), in_help)

    @needs_program("systemd-analyze")
    def test_unit_is_valid(self):
        unit = self.install() / "lib/systemd/system/ebprof.service"
        self.assertEqual(self.execute("systemd-analyze", "verify", "--man=no", unit).stderr, "")

    @guests_too
    @needs_privilege
    def test_the_capabilities_of_the_unit_are_enough(self):
        target = self.target_of_another_user()
        kept = self.capabilities(re.search("AmbientCapabilities=(.*)", UNIT.read_text())[1].split())
        sets = [f"--{which}={kept}" for which in ("inh-caps", "ambient-caps", "bounding-set")]
        user = ["--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs"]
        self.check_main_job(self.private_copy(EBPROF), target, ["setpriv", *user, *sets])

    @guests_too
    @needs_privilege
    def test_cap_sys_admin_is_named_where_it_is_needed(self):
        needed = "sys_admin" in self.capabilities([])
        limited = "setpriv", "--bounding-set=-sys_admin", EBPROF
        result = self.execute(*limited, "-f", "libc:exit", "--", "true", status=int(needed))
        self.assertIn("CAP_SYS_ADMIN" if needed else "attached", result.stderr)

    @needs_privilege
    @needs_program("dpkg-shlibdeps")
    @needs_program("lintian")
    def test_deb(self):
        self.make("deb")
        package = max(BUILD.glob("ebprof_*.deb"), key=os.path.getmtime)
        depends = self.execute("dpkg-deb", "--field", package, "Depends").stdout
        self.assertIn("libbpf1", depends)
        self.assertIn("libmicrohttpd12", depends)
        self.assertNotRegex(depends, "-dev|clang|bpftool|headers")
        self.execute("lintian", "--fail-on=error", package)
        self.execute("dpkg-deb", "--extract", package, self.tmp / "root")
        self.check_main_job(self.tmp / "root/usr/bin/ebprof", self.target())


@needs_privilege
class Portable(InstallCase):
    def test_in_an_empty_root(self):
        self.make("portable")
        root = self.tmp / "root"
        root.mkdir()
        archive = max(BUILD.glob("ebprof-*.tar.gz"), key=os.path.getmtime)
        self.execute("tar", "-xf", archive, "-C", root, "--transform", "s|^ebprof-[0-9][^/]*|a b|")
        (root / "link").symlink_to("a b/ebprof")
        version = self.execute("chroot", root, "/link", "--version").stdout
        self.assertEqual(version, self.ebprof("--version").stdout)

        with self.subTest("as the DaemonSet runs it"):
            for name in "proc", "sys":
                (root / name).mkdir()
            script = (
                f"mount -t proc proc {root}/proc && mount -t sysfs -o ro sys {root}/sys && "
                "shift 2 && "  # Past `env PATH=...`, which is not in there.
                f'exec capsh --chroot={root} --drop="$0" --no-new-privs --shell="$1" -- "${{@:2}}"'
            )
            wanted = re.findall(r"(?m)^ +- ([A-Z_]+) #", DAEMONSET.read_text())
            every = self.execute("setpriv", "--list-caps").stdout.split()
            kept = self.capabilities(wanted).split(",+")
            dropped = ",".join(f"cap_{name}" for name in every if name not in kept)
            prefix = ["unshare", "--mount", "bash", "-c", script, dropped]
            self.check_main_job("/a b/ebprof", self.target_of_another_user(), prefix)

        with self.subTest("a command gets the environment as it is"):
            command = ["-f", "libc:exit", "-o", self.tmp / "report.json", "--", "/usr/bin/env"]
            result = self.execute("env", "-i", "ONLY=this", root / "link", *command)
            self.assertEqual(re.findall(r"(?m)^\w+=.*", result.stdout), ["ONLY=this"])

        with self.subTest("half an archive"):
            (root / "a b/lib/ebprof-portable").unlink()
            self.assertIn("whole archive", self.execute(root / "link", status=1).stderr)


@needs_privilege
class Examples(InstallCase):
    def example(self, name, static=False):
        prefix = self.install()
        if static:
            (prefix / "lib/libebprof.so").unlink()
        query = ["pkg-config", "--cflags", "--libs", *(["--static"] * static), "libebprof"]
        flags = self.execute(*query, env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}).stdout
        search = [] if static else [f"-Wl,-rpath,{prefix}/lib"]
        options = ["-O2", "-Wall", "-Wextra", "-Werror", *shlex.split(flags), *search]
        self.execute("cc", ROOT / f"examples/{name}.c", *options, "-o", self.tmp / name)
        return self.tmp / name

    def test_self_profile_linked_statically(self):
        output = self.execute(self.example("self_profile", static=True)).stdout
        self.assertRegex(output, r"\Ahandle_request: 100 calls, median [\d.]+ .s\n\Z")

    def test_slow_calls(self):
        target = self.target()
        example = self.spawn(self.example("slow_calls"), target.pid, "rest")
        example.wait_for_stderr("watching")
        target.send("0\n0\n0\n", last=True)
        self.assertEqual(example.wait(), 0)
        self.assertEqual(len(re.findall(f"slow: rest took .* {target.pid}\n", example.stdout)), 3)


@needs_program("tmux")
class Completion(InstallCase):
    """Types into real shells, and records the last word of the completed line."""

    def tmux(self, *arguments):
        return self.execute("tmux", "-S", self.tmp / "socket", *arguments).stdout

    def open_shell(self, shell, setup):
        path = f"PATH={self.install()}/bin:{os.environ['PATH']}"
        self.spawn("tmux", "-S", self.tmp / "socket", "-f", "/dev/null", "-D")
        wait_until((self.tmp / "socket").exists, "tmux")
        self.tmux("new-session", "-d", "-x", 200, "-c", self.tmp, "env", path, *shell)
        self.addCleanup(self.tmux, "kill-server")
        record = """last() { printf '%s\\n' "${@: -1}" >part; mv part typed; }"""
        self.type(f"{record}; {setup}; last ready\n")

    def type(self, keys):
        self.tmux("send-keys", "-l", keys)
        wait_until((self.tmp / "typed").exists, repr(keys))
        word = (self.tmp / "typed").read_text().removesuffix("\n")
        (self.tmp / "typed").unlink()
        return word

    def check_completions(self):
        pid = self.start(build(generated("hostile.cc", HOSTILE))).pid
        for typed, completed in [
            ("doc", "doctor"),
            ("--heap-l", "--heap-log"),
            ("--sort med", "median"),
            ("--returns=tr", "--returns=trampoline"),
            (f"-p {pid} -f ordi", "ordinary"),
            (f"-p {pid} -f main,ordi", "main,ordinary"),
            (f"-p {pid} -f hostile:ordi", "hostile:ordinary"),
            (f"--pid={pid} --functions=ordi", "--functions=ordinary"),
            (f"-p {pid} -f ns::pa", "ns::parse(int)"),
            (f"-p {pid} -f odd\\$", "odd$(>ran)"),
            (f"-p {pid} -f odd\\`", "odd`>ran`"),
            (f"list -p {pid} ordi", "ordinary"),
        ]:
            with self.subTest(typed):
                self.assertEqual(self.type(f"ebprof {typed}\t \x01last \n"), completed)
        self.assertFalse((self.tmp / "ran").exists())

    def test_bash(self):
        setup = ". prefix/share/bash-completion/completions/ebprof"
        self.open_shell(["HISTFILE=", "bash", "--norc"], setup)
        self.check_completions()

    @needs_program("zsh")
    def test_zsh(self):
        setup = "bindkey -e; fpath+=($PWD/prefix/share/zsh/site-functions); autoload compinit"
        self.open_shell(["zsh", "-f"], f"{setup}; compinit -uD")
        self.check_completions()
