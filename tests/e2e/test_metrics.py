"""--listen, scraped by hand and by Prometheus."""

import concurrent.futures
import contextlib
import http.client
import json
import re
import signal
import socket
import urllib.parse

from harness import TIMEOUT, Report, build, free_port, needs_privilege, needs_program, wait_until
from on_demand import OnDemandCase

MOST_CLIENTS = 32
MOST_PROFILES = 4


def fetch(port, path="/metrics", method="GET", body=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, TIMEOUT)) as connection:
        connection.request(method, path, body)
        response = connection.getresponse()
        return response.status, response.read().decode()


def scraped_calls(port, function="work", kind="calls"):
    series = rf'ebprof_function_{kind}_total{{function="{function}".*}} (\d+)'
    return int(re.search(series, fetch(port)[1])[1])


def is_closed(client):
    try:
        return client.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


@needs_privilege
class Metrics(OnDemandCase):
    def serve(self, target=None, options=("-f", "work,rest")):
        target = target or self.target()
        profiler = self.attach("-p", target.pid, *options, "-i", 0, "--listen", 0)
        port = int(re.search(r"serving http://127\.0\.0\.1:(\d+)/metrics", profiler.stderr)[1])
        return target, profiler, port

    def client(self, port, sent):
        client = socket.create_connection(("127.0.0.1", port))
        self.addCleanup(client.close)
        client.sendall(sent)
        return client

    @needs_program("promtool")
    def test_stats_are_fresh_without_live_summaries(self):
        target, _, port = self.serve()
        self.assertEqual(scraped_calls(port), 0)
        self.call(target, 12)
        wait_until(lambda: scraped_calls(port) == 12, "the new count")
        self.execute("promtool", "check", "metrics", input=fetch(port)[1])

    def test_a_counter_falls_only_at_a_reset(self):
        target = self.start(build("late_return.c"))
        _, profiler, port = self.serve(target, ("-f", "relay", "--returns", "sites"))
        probes = len(target.breakpoints())
        target.send("\n")
        target.wait_for_stdout("waiting")
        wait_until(lambda: scraped_calls(port, "relay", "untimed_calls") == 1, "the tail jump")
        wait_until(lambda: len(target.breakpoints()) == probes + 2, "probes around the call")
        target.send("\n")
        wait_until(lambda: scraped_calls(port, "relay") == 1, "the return")
        self.assertEqual(scraped_calls(port, "relay", "untimed_calls"), 1)
        profiler.signal(signal.SIGUSR2)
        wait_until(lambda: scraped_calls(port, "relay") == 0, "the reset")
        self.assertEqual(scraped_calls(port, "relay", "untimed_calls"), 0)

    def test_serves_read_only_on_loopback(self):
        _, profiler, port = self.serve()
        self.assertEqual(fetch(port, method="HEAD"), (200, ""))
        self.assertEqual(fetch(port, "/metrics?a=b")[0], 200)
        self.assertEqual(fetch(port, "/")[0], 404)
        self.assertEqual(fetch(port, method="POST")[0], 405)
        with open(f"/proc/{profiler.pid}/net/tcp") as sockets:
            self.assertIn(f" 0100007F:{port:04X} 00000000:0000 0A ", sockets.read())

    def test_a_taken_port_is_found_before_attaching(self):
        target, _, port = self.serve()
        result = self.ebprof("-p", target.pid, "-f", "work", "--listen", port, status=1)
        self.assertRegex(result.stderr, rf"\Aebprof: cannot listen on 127.0.0.1:{port}: .*\n\Z")

    def test_stalled_clients_keep_out_nobody(self):
        target, profiler, port = self.serve()
        habits = [b"", b"GET /metr", b"GET /metrics HTTP/1.1\r\nHost: a\r\n"]
        clients = [self.client(port, habits[i % 3]) for i in range(3 * MOST_CLIENTS)]
        self.call(target, 9)
        self.assertEqual(scraped_calls(port), 9)
        # The oldest made room at once: none of the others had to run out of time.
        self.assertEqual(sum(not is_closed(client) for client in clients), MOST_CLIENTS - 1)
        self.assertCounts(profiler.stop(), "work", calls=9)

    def test_a_client_that_drips_is_dismissed(self):
        client = self.client(self.serve()[2], b"GET /metrics HTTP/1.1\r\nX-Drip: ")

        def drip():
            with contextlib.suppress(ConnectionError):
                client.send(b"a")
            return is_closed(client)

        wait_until(drip, "the server to hang up")

    def pprof(self, port, page, *options):
        url = f"http://127.0.0.1:{port}/debug/pprof/{page}"
        command = "go", "tool", "pprof", "-symbolize=none", *options, url
        return self.execute(*command, env={"HOME": str(self.tmp)}).stdout

    @needs_program("go")
    def test_pprof_fetches_the_next_seconds_and_the_heap(self):
        target, _, port = self.serve(options=("-f", "work", "--heap"))
        self.call(target, 5000)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            top = pool.submit(self.pprof, port, "profile?seconds=2", "-top", "-sample_index=calls")
            made = 0
            while not concurrent.futures.wait([top], 0.1).done:
                self.call(target, 1)
                made += 1
        calls = int(re.search(r"(?m)^ *(\d+) .* work$", top.result())[1])
        self.assertIn(calls, range(1, made + 1))
        heap = self.pprof(port, "heap", "-raw")
        self.assertRegex(heap, r"Samples:\nalloc_objects/count .* inuse_space/bytes\S*\n")

    def test_pprof_pages_say_what_is_wrong(self):
        port = self.serve()[2]
        self.assertIn("profile?seconds=", fetch(port, "/debug/pprof/")[1])
        for page, status, words in (
            ("heap", 404, "--heap"),
            ("heap?seconds=1", 400, "-diff_base"),
            ("goroutine", 404, "lists them"),
            *((f"profile?seconds={bad}", 400, "1 to 600") for bad in ("", "0", "-1", "1x", "601")),
        ):
            answer = fetch(port, f"/debug/pprof/{page}")
            self.assertEqual(answer[0], status, page)
            self.assertIn(words, answer[1])

    def test_long_profiles_hold_up_neither_scrapes_nor_the_end(self):
        target, profiler, port = self.serve()
        request = b"GET /debug/pprof/profile?seconds=600 HTTP/1.1\r\nHost: a\r\n\r\n"
        clients = []
        for _ in range(MOST_PROFILES):
            clients.append(self.client(port, request))
            self.assertEqual(scraped_calls(port), 0)
        self.assertEqual(fetch(port, "/debug/pprof/heap")[0], 503)
        clients.pop().close()
        wait_until(lambda: fetch(port, "/debug/pprof/heap")[0] == 404, "its place to be free")
        self.call(target, 9)
        self.assertCounts(profiler.stop(), "work", calls=9)
        self.assertIn(b" 503 ", clients[0].recv(1000))

    def start_prometheus(self, ports):
        """Returns a function that gives the value of a query, or None."""
        targets = [{"targets": [f"127.0.0.1:{port}" for port in ports]}]
        job = {"job_name": "ebprof", "scrape_interval": "200ms", "static_configs": targets}
        (self.tmp / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
        port = free_port()
        prometheus = self.spawn(
            "prometheus", f"--config.file={self.tmp}/prometheus.yml",
            f"--storage.tsdb.path={self.tmp}/data", f"--web.listen-address=127.0.0.1:{port}",
        )  # fmt: skip
        prometheus.wait_for_stderr("ready to receive web requests")

        def query(text):
            answer = fetch(port, "/api/v1/query?" + urllib.parse.urlencode({"query": text}))[1]
            results = json.loads(answer)["data"]["result"]
            return float(results[0]["value"][1]) if results else None

        return query

    @needs_program("prometheus")
    def test_prometheus_agrees_with_merge(self):
        targets, profilers, ports = zip(self.serve(), self.serve())
        for target, calls in zip(targets, (3000, 1000)):
            self.call(target, calls)
        query = self.start_prometheus(ports)
        series = 'ebprof_function_duration_seconds_{}{{function="work"}}'.format
        wait_until(lambda: query(f"sum({series('count')})") == 4000, "both scrapes")
        median = query(f"histogram_quantile(0.5, sum by (le) ({series('bucket')}))")
        total = query(f"sum({series('sum')})")
        bounds = re.findall(r'_bucket{function="work".*le="(.*?)"', fetch(ports[0])[1])

        for profiler in profilers:
            profiler.stop()
        self.ebprof("merge", *(each.report_path for each in profilers), "-o", self.tmp / "all.json")
        row = Report.load(self.tmp / "all.json").row("work")
        self.assertEqual(row["calls"], 4000)
        self.assertAlmostEqual(total * 1e9, row["total_ns"], delta=2)
        # Prometheus interpolates within the bucket that holds the median, which is known to 1%.
        merged = row["median_ns"] / 1e9
        self.assertGreaterEqual(median, max(b for b in map(float, bounds) if b <= merged * 0.99))
        self.assertLessEqual(median, min(b for b in map(float, bounds) if b >= merged * 1.01))
