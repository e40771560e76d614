"""The HTML report and the page of a diff, in one headless Chromium."""

import json

from harness import Report, build, needs_privilege, wait_until
from harness_page import NAMES, SECOND, SHOWN, Keys, PageCase, Select
from harness_page import heap, points, row, sample, site, stack


class Page(PageCase):
    def test_the_address_holds_the_view(self):
        functions = [row(f"f{i}", i + 1, 2 ** (10 + i % 3)) for i in range(300)]
        self.show(functions=functions, address="#row=f7")
        self.assertEqual(self.texts(SHOWN), ["f7"])
        selected, table = self.box("#functions [aria-selected]"), self.box("#functions .scroller")
        self.assertTrue(0 < table["top"] < selected["top"] < table["bottom"] < 900)
        self.filter("functions", "f?")
        self.activate("functions", "Calls")
        self.activate("functions", "Calls")
        self.find("#functions [aria-selected]").send_keys(Keys.UP)
        self.assertEqual(self.address(), "#functions&row=f6&filter=f%3F&sort=calls&order=rising")
        self.browser.refresh()
        self.assertEqual(self.texts(NAMES), [f"f{i}" for i in range(10)])
        self.assertEqual(self.texts(SHOWN), ["f6"])
        self.find("#contents [href='#run']").click()
        self.assertRegex(self.address(), "^#run&row=f6")
        self.browser.execute_script("location.hash = 'row=f200&sort=none&order=%&zoom=x'")
        wait_until(lambda: self.texts(SHOWN) == ["f200"], "the new address")

    def test_the_filter_matches_what_rows_show(self):
        names = "getCommand", "setCommand", "serverCron", "main.(*T).get", "a", "b"
        self.show(functions=[row(name, object="/bin/redis-server") for name in names])
        for text, left in (
            ("server", ["serverCron"]),
            ("?et*", ["getCommand", "setCommand"]),
            ("(*t)", ["main.(*T).get"]),
            ("*get", ["main.(*T).get"]),
            ("none", []),
        ):
            self.filter("functions", text)
            self.assertEqual((self.texts(NAMES), self.texts(SHOWN)), (left, left[:1]), text)

    def test_findings_lead_and_names_are_short(self):
        whole = "store::Table<std::basic_string<char, std::char_traits<char>>, long>::insert(long)"
        self.show(functions=[row(whole, 5)])
        told = self.ebprof("report", self.tmp / "report.json", "--format", "findings").stdout
        self.assertEqual(self.texts(".findings dd"), [line[8:] for line in told.splitlines()])
        self.assertEqual(self.texts(NAMES), ["store::Table<..>::insert(long)"])
        self.assertEqual(self.texts(SHOWN), [whole])
        self.activate("actions", "Whole names")
        self.assertEqual(self.texts(NAMES), [whole])
        self.assertEqual(self.address(), "#names=whole")

    def test_idle_rows_fold_and_categories_and_loops_are_in_the_table(self):
        keys = [row(f"k{i}", 2, 2 ** (20 - i), key=f"k{i}") for i in range(8)]
        idle = [row("idle1", 0), row("idle2", 0), row("asked", 0, named=True)]
        self.show(functions=[row("loop", 4, 2**22), row("op", 16, categories=keys), *idle], root="loop")
        first = ["loop", "op", "k0", "k1", "k2", "k3", "k4"]
        self.assertEqual(self.texts(NAMES), [*first, "asked"])
        self.assertEqual(self.texts("#functions .fold"), ["2 never called: idle1, idle2"])
        cells = dict(zip(self.texts("#functions th"), self.texts("#functions tr:nth-child(2) td")))
        self.assertEqual((cells["Calls/loop"], cells["Time/loop"]), ("4", "4.10 µs"))
        self.find("#functions [aria-selected]").send_keys(Keys.END)
        self.press(Keys.UP, Keys.ENTER, Keys.TAB, Keys.ENTER)
        self.assertEqual(self.texts(NAMES), [*first, "k5", "k6", "k7", "asked", "idle1", "idle2"])
        self.browser.refresh()
        self.assertEqual(self.texts(SHOWN), ["op[k5]"])

    def test_charts_show_what_was_not_recorded_and_thin_out_marks(self):
        marks = [{"name": "tick", "at_ns": i * SECOND // 20} for i in range(79)]
        marks.append({"name": "deploy", "at_ns": SECOND})
        functions = [row("late", 25, history=points(1, 3))]
        self.show(functions=functions, history=points(0, 1, 3), marks=marks)
        script = """const chart = document.querySelectorAll("#functions .plot")[1];
            const width = chart.querySelector(".grid").getBBox().width;
            return [...chart.querySelectorAll(".gap")].map((e) => e.width.baseVal.value / width)"""
        self.assertEqual([round(part, 2) for part in self.browser.execute_script(script)], [0.25] * 2)
        self.assertIn("The charts hold 20 of 25 calls.", self.texts("#functions .note"))
        self.assertEqual(self.texts("#summary .flag-label"), ["deploy"] * 2)
        self.assertEqual(len(self.texts("#summary .flag")), 2)
        self.find("#summary .plot").send_keys(Keys.END, Keys.LEFT)
        self.assertIn("not recorded\n20 marks: tick", self.find("#tooltip").text)

    def test_a_stall_is_told_once_and_the_allocator_s_are_counted(self):
        slow = []
        for i in range(5):
            call = {"tid": 1, "at_ns": i * 10**6, "duration_ns": 9000 - i}
            slow.append({"function": 0, **call, **stack("main")})
            slow.append({"function": 1, **call, "duration_ns": 8000, **stack("outer", "main")})
        leak = [site("malloc", 4096, 512, "leak"), site("malloc", 0, 7680, "churn")]
        memory = {**heap(leak, "pool"), "latencies": [row("malloc", 3, slow_calls=2)]}
        functions = [row("outer", 5, slow_calls=5), row("inner", 5, slow_calls=5)]
        self.show(functions=functions, slow_ns=1000, slow_calls=slow, heap=memory)
        self.assertEqual(self.texts("#slow-calls tbody .name"), ["inner×5", "inner", "inner"])
        self.assertEqual(self.texts("#slow-calls .more"), ["2 more with that stack"])
        told = self.texts("#slow-calls")[0]
        self.assertRegex(told, "They are 5 stalls.*allocator: 2 of malloc.*Within outer, of 9.00 µs")
        self.assertEqual(self.texts("#heap .beside .meter"), ["100.0%", "0.0%"])

    def test_a_phone(self):
        def tap(selector):
            self.browser.execute_script(
                "arguments[0].scrollIntoView({block: 'center'})", self.find(selector)
            )
            self.settle()
            box = self.box(selector)
            spot = {"x": box["left"] + min(box["width"] / 2, 150), "y": box["top"] + box["height"] / 2}
            command("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [spot]})
            command("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            self.settle()

        def tap_until(selector, done):
            """On a busy machine a tap can last long enough to be a press."""
            wait_until(lambda: tap(selector) or done(), f"a tap on {selector}")

        command = self.browser.execute_cdp_cmd
        screen = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
        command("Emulation.setDeviceMetricsOverride", screen)
        self.addCleanup(command, "Emulation.clearDeviceMetricsOverride", {})
        functions = [row("a" * 200, 30), row("second", 20, history=points(0, 1))]
        self.show(functions=functions, heap=heap([site("malloc", 1, 1, "b" * 200)], "pool"))
        self.assertEqual(self.browser.execute_script("return document.body.scrollWidth"), 390)
        self.assertGreater(self.box("#contents")["width"], 350)
        name = self.box("#functions td")
        self.browser.execute_script("arguments[0].scrollLeft = 200", self.find("#functions .scroller"))
        self.assertEqual(self.box("#functions td")["left"], name["left"])
        tap_until("#functions tr:nth-child(2) td", lambda: self.texts(SHOWN) == ["second"])
        tooltip = self.find("#tooltip")
        tap_until("#functions figure:nth-child(2) .plot", lambda: "10 calls, 10" in tooltip.text)

    def test_a_diff(self):
        def run(name, *times):
            functions = [row(name, 100, ns) for name, ns in zip(("main", "parse", "send"), times)]
            tree = [
                {"parent": -1 if i == 0 else 0, "function": i, "calls": 100, "self_ns": 100 * ns}
                for i, ns in enumerate(times)
            ]
            return self.saved(name, functions=functions, has_tree=True, tree=tree)

        runs = run("old.json", 2048, 1024, 4096), run("new.json", 2048, 4096, 2048)
        page, data = self.tmp / "diff.html", self.tmp / "diff.json"
        self.ebprof("diff", *runs, "-o", page, "-o", data, "--fail-over", 10, status=3)
        self.assertEqual(json.loads(data.read_text())["regressions"], 1)
        self.ebprof("diff", *runs, "-o", self.tmp / "diff.folded", status=2)
        self.assertFalse((self.tmp / "diff.folded").exists())
        self.browser.get(page.as_uri())
        self.assertIn("parse: its median went from 1.02 µs to 4.10 µs", self.texts(".findings")[0])
        self.assertEqual(self.texts("#changes tbody .tag"), ["slower: regression", "faster", "same"])
        old, new = self.box(".old .plot"), self.box(".new .plot")
        self.assertEqual(old["top"], new["top"])
        old_bar, new_bar = self.box(".old .bar"), self.box(".new .bar")
        self.assertGreater(new_bar["left"] - new["left"], old_bar["left"] - old["left"] + 200)
        self.assertEqual(self.flames("flame-graph"), {"main": 100, "parse": 50, "send": 25})
        self.assertEqual(self.texts(".flames [data-change=less]"), ["send"])
        Select(self.find("[aria-label=Shape]")).select_by_visible_text("Old run")
        self.assertEqual(self.flames("flame-graph"), {"main": 100, "parse": 14, "send": 57})
        self.assertEqual(self.texts(".flames [data-change=less]"), ["send"])

    def test_a_throttled_function_is_marked_in_every_table(self):
        inside = [{"function": 0, "allocations": 1, "allocated_bytes": 8}]
        self.show(
            functions=[row("hot", throttled=True, estimated_calls=50, slow_calls=1)],
            has_tree=True,
            tree=[{"parent": -1, "function": 0, "calls": 1, "total_ns": 1024, "self_ns": 1024}],
            slow_ns=1000,
            slow_calls=[{"function": 0, "duration_ns": 1024, **stack("main")}],
            heap={**heap([], "pool"), "functions": inside},
        )
        for section in "functions", "call-tree", "slow-calls", "heap":
            self.assertIn("hotthrottled", self.texts(f"#{section} tbody .name"), section)
        self.assertIn("partial", self.texts("#slow-calls")[0])

    def test_slow_spans_are_listed(self):
        slow = [{"span": "step", "duration_ns": 1024, **stack("main")}]
        self.show(spans=[row("step", slow_calls=1)], slow_ns=1000, slow_calls=slow)
        self.assertEqual(self.texts("#slow-calls tbody .name"), ["stepspan"])
        self.assertIn("1 call took", self.texts("#slow-calls")[0])

    def test_sorts_and_selects_by_keyboard(self):
        self.show(functions=[row("idle", 0, named=True), row("often", 9000, 512), row("rare", 2, 2**20)])
        self.assertEqual(self.texts(NAMES), ["often", "rare", "idle"])
        self.assertEqual(
            self.texts("#functions tbody tr:first-child .figure"),
            ["9,000", *["512 ns"] * 6, "4.61 ms", "4.61 ms", "68.7%"],
        )
        self.activate("functions", "Median")
        self.assertEqual(self.texts(NAMES), ["rare", "often", "idle"])
        self.activate("functions", "Median")
        self.assertEqual(self.texts(NAMES), ["often", "rare", "idle"])
        self.find("#functions [aria-selected]").send_keys(Keys.DOWN)
        self.assertEqual(self.texts("#functions .details h3"), ["rare"])
        self.press(Keys.TAB, Keys.RIGHT)
        self.assertIn("about 2 calls", self.find("#tooltip").text)

    def test_a_tooltip_from_the_keyboard_follows_a_scroll(self):
        def distance():
            script = "return [tooltip, document.activeElement].map((e) => e.getBoundingClientRect().y)"
            tip, focused = self.browser.execute_script(script)
            return round(tip - focused)

        tree = [{"parent": -1, "function": 0, "self_ns": 1}]
        self.show(functions=[row(f"f{i}") for i in range(30)], has_tree=True, tree=tree)
        for selector, text in (".details .plot", "about 1 call"), (".flames button", "1 ns"):
            with self.subTest(selector):
                self.browser.execute_script(
                    "arguments[0].scrollIntoView({block: 'center'}); arguments[0].focus()",
                    self.find(selector),
                )
                self.press(Keys.RIGHT)
                before = distance()
                self.browser.execute_script("scrollBy(0, -30)")
                self.settle()
                self.assertIn(text, self.find("#tooltip").text)
                self.assertEqual(distance(), before)

    def test_five_thousand_functions_are_built_as_needed(self):
        functions = [row(f"f{i}", i + 1) for i in range(5000)]
        self.show(functions=functions)
        self.assertEqual(self.texts(NAMES), [f"f{i}" for i in range(4999, 4899, -1)])
        self.find("#functions [aria-selected]").send_keys(Keys.TAB)
        self.assertEqual(self.browser.switch_to.active_element, self.find(".details .plot"))
        self.browser.execute_script("arguments[0].scrollTop = 1e6", self.find(".scroller"))
        wait_until(lambda: "f4899" in self.texts(NAMES), "more rows")
        self.find("#functions input").send_keys("F123")
        self.assertEqual(self.texts("#functions .status"), ["11 of 5,000 rows"])
        self.assertEqual(self.texts(NAMES)[-1], "f123")
        self.show("--sort", "name", "--top", "3", functions=functions)
        self.assertEqual(self.texts(NAMES), ["f0", "f1", "f10"])

    def test_flame_graph_of_time_zooms(self):
        nodes = (-1, 0, 200), (0, 1, 200), (1, 2, 200), (0, 3, 400)
        tree = [{"parent": up, "function": i, "self_ns": ns} for up, i, ns in nodes]
        names = "main", "parse", "scan", "send"
        self.show(functions=list(map(row, names)), has_tree=True, tree=tree)
        whole = {"main": 100, "parse": 40, "scan": 20, "send": 40}
        self.assertEqual(self.flames("call-tree"), whole)
        self.activate("call-tree", "parse")
        self.assertFalse(self.find("#tooltip").is_displayed())
        self.browser.refresh()
        self.assertEqual(self.flames("call-tree"), {"main": 100, "parse": 100, "scan": 50})
        self.find("#call-tree .flames [tabindex='0']").send_keys("")
        self.press(Keys.DOWN)
        self.assertIn("200 ns (20.0%)", self.find("#tooltip").text)
        self.press(Keys.ESCAPE)
        self.assertEqual(self.flames("call-tree"), whole)
        self.find("#call-tree input").send_keys("a")
        self.assertIn("Matches: 1.00 µs (100.0%)", self.texts("#call-tree .status"))

    def test_a_very_deep_tree_is_drawn_and_searched_whole(self):
        tree = [{"parent": i - 1, "function": int(i == 5), "self_ns": 1} for i in range(20000)]
        functions = [row("again"), row("once")]
        self.show(functions=functions, has_tree=True, tree=tree, address="#paths.filter=once")
        self.assertEqual(self.texts("#call-tree .flames button")[7:1007], ["again"] * 1000)
        self.assertEqual(self.texts("#call-tree .table .status"), ["19,995 of 20,000 rows"])

    def test_heap_keeps_pools_apart_and_shows_marks_and_losses(self):
        sites = [
            site("malloc", 3072, 4096, "load", "main"),
            site("malloc", 1024, 4096, "cache", "main"),
            site("pool", 512, 512, "carve", "main"),
        ]
        marks = [{"name": "deploy", "at_ns": SECOND}]
        losses = {"lost": {"heap_blocks": 12}, "lost_advice": {"heap_blocks": "raise it"}}
        self.show(heap=heap(sites, "pool"), marks=marks, **losses)
        self.assertEqual(self.flames("heap"), {"main": 100, "load": 75, "cache": 25})
        Select(self.find("[aria-label=Measure]")).select_by_visible_text("Allocated bytes")
        self.assertEqual(self.flames("heap"), {"main": 100, "load": 50, "cache": 50})
        Select(self.find("select[aria-label=Allocator]")).select_by_visible_text("pool")
        self.assertEqual(self.flames("heap"), {"main": 100, "carve": 100})
        self.assertIn("deploy", self.texts("#heap .flag-label"))
        for section in "heap", "losses":
            self.assertEqual(self.texts(f"#{section} .alert li"), ["heap_blocks 12 – raise it"])
        self.assertNotIn("leaked", self.find("main").text.lower())

    def test_causes_are_bars_and_flames_and_idle_waits_come_apart(self):
        samples = [
            sample(None, "sleep", 9000, "schedule", "idle", "worker"),
            sample("request", "cpu", 400, "checksum", "request", "main"),
            sample("request", "cpu", 200, "commit", "request", "retry", "main"),
            sample("request", "lock", 400, "schedule", "commit", "request", "main"),
        ]
        functions = [row("request", ns=1000, causes={"cpu": 600, "lock": 400}), row("plain", ns=1)]
        self.show(functions=functions, has_samples=True, samples=samples, sample_hz=499)
        script = """return [...document.querySelectorAll("#functions tbody .causes span")].map((e) =>
            [e.dataset.cause, Math.round(100 * e.offsetWidth / e.parentNode.offsetWidth)])"""
        self.assertEqual(self.browser.execute_script(script), [["cpu", 60], ["lock", 40]])
        self.assertEqual(self.texts("#functions .causes-cell"), ["cpu 60%"])
        self.assertEqual(self.texts("#functions .cause"), ["cpu 600 ns 60.0%", "lock 400 ns 40.0%"])
        self.assertEqual(
            self.texts("#samples .flames [data-cause=lock]"), ["lock", "request", "commit", "schedule"]
        )
        Select(self.find("#samples [aria-label=Split]")).select_by_visible_text("By function")
        whole = {"request": 100, "checksum": 40, "commit": 60, "schedule": 40}
        self.assertEqual(self.flames("samples"), whole)
        Select(self.find("#samples [aria-label=Cause]")).select_by_visible_text("cpu")
        self.assertEqual(self.flames("samples"), {"request": 100, "checksum": 67, "commit": 33})
        self.assertEqual(self.texts("#samples .details h3"), ["commit"])
        self.assertEqual(list(self.flames("other-waits")), ["sleep", "worker", "idle", "schedule"])

    def test_samples_alone_make_a_page(self):
        samples = [sample(None, "io", 9000, "poll", "main"), sample(None, "cpu", 5, "gemm", "main")]
        self.show(has_samples=True, samples=samples, sample_hz=499)
        self.assertEqual(self.texts("#contents a")[:3], ["Summary", "Samples", "Other waits"])
        self.assertIn("Most CPU time100.0%gemm", self.texts(".tile"))
        self.assertEqual(self.flames("samples"), {"cpu": 100, "main": 100, "gemm": 100})
        self.assertNotRegex(self.find("main").text, "NaN|undefined|null|Infinity")

    def test_a_slow_call_shows_its_waits_and_wakers(self):
        waker = {"pid": 7, "tid": 9, "thread_name": "compactor", **stack("unlock", "compact")}
        waits = [
            {"cause": "lock", "ns": 900, "waker": waker, **stack("commit")},
            {"cause": "sleep", "ns": 100, "waker": None, **stack("backoff")},
        ]
        call = {"function": 0, "duration_ns": 1000, "causes": {"lock": 900, "sleep": 100}}
        slow = [{**call, "waits": waits, **stack("main")}]
        request = row("request", 11, 200, slow_calls=1, causes={"lock": 1000, "sleep": 1200})
        self.show(functions=[request], slow_ns=500, slow_calls=slow)
        self.assertIn("most in lock: 900 ns, against a mean of 10 ns", self.texts("#slow-calls")[0])
        self.assertEqual(
            self.texts(".wait summary"),
            ["lock 900 ns, ended by thread 9 (compactor) of process 7", "sleep 100 ns"],
        )
        self.assertRegex(self.find(".wait").text, "(?s)waited in.*commit.*woken from.*compact")
        self.assertIn("lock 900 ns 90.0%", self.texts("#slow-calls .breakdown .cause"))

    def test_says_which_option_was_missing(self):
        self.show(functions=[row("idle", 0)])
        self.assertEqual(self.texts(".missing code"), ["--slow DURATION", "--why", "--tree", "--heap"])
        self.assertNotRegex(self.find("main").text, "NaN|undefined|null|Infinity")
        self.show()
        self.assertEqual(self.texts(".missing code"), ["-f FUNCTIONS", "--heap"])

    def test_names_stay_text_everywhere(self):
        plain = "</script><img src=x onerror=alert(1)>", "<!--<script>", "__proto__", "\"'&lt;\\"
        for name, shown in *zip(plain, plain), ("a\nb\u202e", r"a\x0ab\u202e"):
            with self.subTest(name):
                share = {"pid": 1, "comm": name, "calls": 1}
                function = row(name, categories=[row(name, key=name)], processes=[share])
                waker = {"pid": 1, "tid": 1, "thread_name": name, **stack(name)}
                wait = {"cause": "io", "ns": 1, "waker": waker, **stack(name)}
                call = {"function": 0, "thread_name": name, "waits": [wait], **stack(name)}
                self.show(
                    has_samples=True,
                    samples=[sample(name, "cpu", 1, name), sample(None, "io", 1, name)],
                    functions=[function], groups=[row(name, members=[name])], spans=[row(name)],
                    has_tree=True, tree=[{"parent": -1, "function": 0, "self_ns": 1}],
                    slow_ns=1, slow_calls=[call],
                    heap=heap([site("malloc", 1, 1, name)], name), marks=[{"name": name}],
                    targets=[{"pid": 1, "comm": name}], lost={name: 1}, warnings=[name],
                )  # fmt: skip
                sections = self.texts("section")
                self.assertEqual([shown in text for text in sections], [True] * 12)
                self.assertEqual(self.flames("heap"), {shown: 100})
                self.assertEqual(self.browser.title, f"{shown} – ebprof")
                self.assertEqual(len(self.texts("script, img")), 3)

    def test_the_policy_refuses_other_scripts_and_the_network(self):
        self.show()
        self.browser.execute_async_script("""
            document.body.appendChild(document.createElement("script")).text = "window.ran = 1";
            fetch("data:,").catch(() => {}).then(arguments[0]);""")
        self.assertIsNone(self.browser.execute_script("return window.ran"))
        refusals = " ".join(entry["message"] for entry in self.browser.get_log("browser"))
        self.assertRegex(refusals, "script-src.*default-src 'none'")

    def test_theme_follows_the_system_and_the_button(self):
        def is_dark():
            red = self.find("body").value_of_css_property("background-color")[5:].split(",")[0]
            return int(red) < 128

        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.setEmulatedMedia", {})
        for scheme in "light", "dark":
            features = [{"name": "prefers-color-scheme", "value": scheme}]
            self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
            self.show()
            self.assertEqual(is_dark(), scheme == "dark")
            self.activate("actions", "Light / dark")
            self.assertEqual(is_dark(), scheme == "light")
        self.browser.refresh()
        self.assertFalse(is_dark())

    def test_the_saved_json_is_a_report(self):
        self.show(functions=[row("a<b>", 3)])
        where = {"behavior": "allow", "downloadPath": str(self.tmp)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", where)
        self.activate("actions", "Save JSON")
        saved = self.tmp / "ebprof-report.json"
        wait_until(lambda: saved.exists() and saved.stat().st_size, "the download")
        self.ebprof("report", saved, "-o", self.tmp / "again.json")
        self.assertEqual(Report.load(self.tmp / "again.json").row("a<b>")["calls"], 3)

    @needs_privilege
    def test_a_real_run(self):
        program, page = self.private_copy(build("model.c")), self.tmp / "run.html"
        self.execute("objcopy", b"--redefine-sym=conv_1x1=conv_</script>\xff", program)
        self.profile(
            program, "-f", "forward,conv_*,pool_max", "--tree", "--slow", "4ms", "-o", page
        )
        self.browser.get(page.as_uri())
        calls = self.texts("#functions tbody td:nth-child(2)")
        self.assertEqual(
            dict(zip(self.texts(NAMES), calls)),
            {"forward": "50", "conv_3x3": "100", r"conv_</script>\xff": "50", "pool_max": "50"},
        )
        self.assertEqual(self.flames("call-tree")["forward"], 100)
        self.assertIn("main", self.find("#slow-calls .stack").text)
