"""Made-up reports, and a test case that shows them in headless Chromium."""

import itertools
import json
import os
import shutil
import tempfile
import unittest

from harness import Case, needs_program

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.by import By
    from selenium.webdriver.common.keys import Keys
    from selenium.webdriver.support.select import Select
except ImportError:
    webdriver = Keys = Select = None

CHROMIUM_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --window-size=1300,900""".split()
SECOND = 10**9
NAMES = "#functions .table:not(.details *) tbody .name > :first-child"
SHOWN = "#functions .details h3"


def histogram(count, value):
    buckets = [[value, count]] if count else []
    return {"count": count, "sum": count * value, "min": value, "max": value, "buckets": buckets}


def row(name, calls=1, ns=1024, **more):
    """A row whose calls all take `ns`."""
    times = {"total_ns": calls * ns, "self_ns": calls * ns, "histogram": histogram(calls, ns)}
    return {"name": name, "calls": calls, **times, **more}


def points(*seconds):
    """Ten calls in each of these seconds."""
    figures = {"length_ns": SECOND, "calls": 10, "median_ns": 1024, "p99_ns": 1024}
    return [{"at_ns": second * SECOND, **figures} for second in seconds]


def stack(*names):
    frames = [{"function": name, "file": name, "line": 7} for name in names]
    return {"stack": frames, "stack_complete": True}


def site(allocator, live, allocated, *names):
    sizes = {"allocated_bytes": allocated, "live_bytes": live}
    return {"allocator": allocator, "allocations": 1, "live_blocks": 1, **sizes, **stack(*names)}


def sample(function, cause, ns, *names):
    frames = stack(*names)
    for frame in frames["stack"]:
        frame["object"] = "[kernel]" if frame["function"] == "schedule" else "/bin/app"
    return {"function": function, "cause": cause, "ns": ns, **frames}


def heap(sites, pool):
    totals = {"allocations": 2, "frees": 0, "live_blocks": 2, "sizes": histogram(2, 1024)}
    totals |= {"allocated_bytes": 8192, "live_bytes": 4096, "peak_bytes": 8192}
    allocators = [{"name": "malloc", **totals}, {"name": pool, "separate": True, **totals}]
    timeline = [{"at_ns": i * SECOND, "live_bytes": i * 2048} for i in range(3)]
    return {**totals, "allocators": allocators, "sites": sites, "timeline": timeline}


@needs_program("chromium")
@needs_program("chromedriver")
@unittest.skipUnless(webdriver, "needs python3-selenium: run scripts/setup --tests")
class PageCase(Case):
    pages = itertools.count()

    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        folder = cls.enterClassContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in *CHROMIUM_FLAGS, *as_root, f"--user-data-dir={folder}":
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        """An exception, and anything that the page's policy refuses, ends up here."""
        self.assertEqual(self.browser.get_log("browser"), [])

    def saved(self, name, **members):
        report = {"format": "ebprof-report", "version": 1, "duration_ns": 2 * SECOND}
        path = self.tmp / name
        path.write_text(json.dumps({**report, "functions": [], "lost": {}, **members}))
        return path

    def show(self, *arguments, address="", **members):
        # A new name each time, or a browser would take a new address for a move within the page.
        page = self.tmp / f"report{next(self.pages)}.html"
        self.ebprof("report", self.saved("report.json", **members), "-o", page, *arguments)
        self.browser.get(page.as_uri() + address)

    def address(self):
        return "#" + self.browser.current_url.partition("#")[2]

    def box(self, selector):
        script = "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()"
        return self.browser.execute_script(script, selector)

    def filter(self, section, text):
        self.find(f"#{section} .table input").send_keys(Keys.CONTROL, "a", Keys.NULL, text)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def activate(self, section, label):
        path = f"//*[@id='{section}']//button[.='{label}']"
        self.browser.find_element(By.XPATH, path).send_keys(Keys.ENTER)

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()
        self.settle()

    def settle(self):
        """A browser tells of a scroll only as it draws the next frame."""
        script = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.browser.execute_async_script(script)

    def flames(self, section):
        """Each function's part of the graph's width, in percent."""
        script = """return [...document.querySelectorAll(arguments[0])].slice(1).map((e) =>
            [e.textContent, Math.round(100 * e.offsetWidth / e.parentNode.offsetWidth)])"""
        return dict(self.browser.execute_script(script, f"#{section} .flames button"))
