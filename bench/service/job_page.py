#!/usr/bin/env python3
"""How long Chromium takes to show a job's page, from the dashboard and from a report. The job's
results come from simulated workers, which takes some minutes."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path


def milliseconds(url: str) -> int:
    """From the request until all is drawn, in a new browser."""
    with tempfile.TemporaryDirectory() as profile:
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server"]
        browser += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser += [f"--user-data-dir={profile}", "--dump-dom", url]
        page = subprocess.run(browser, capture_output=True, text=True, check=True).stdout
    (ready,) = re.findall(r'<main [^>]*data-ready-milliseconds="(\d+)"', page)
    return int(ready)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--results", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="the database, which is made if it is not there")
    options = parser.parse_args()
    programs = options.build.resolve() / "bin"
    with tempfile.TemporaryDirectory() as scratch:
        database, report = options.keep or Path(scratch) / "job.db", Path(scratch) / "job.html"
        if not database.exists():
            job = ["--stored", "0", "--job-size", str(options.results), "--keep", database]
            subprocess.run([programs / "load_bench", *job], check=True)
        warpsweep = programs / "warpsweep"
        subprocess.run([warpsweep, "report", "1", "-o", report, "--db", database], check=True)
        serve = ["serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--db", database]
        with subprocess.Popen([warpsweep, *serve], stdout=subprocess.PIPE, text=True) as server:
            try:
                site = server.stdout.readline().split()[-1] if server.stdout else ""
                for name, url in [("dashboard", f"{site}/job?id=1"), ("report", report.as_uri())]:
                    print(f"{name}: {[milliseconds(url) for _ in range(5)]} ms")
            finally:
                server.terminate()
        (data,) = re.findall(r'id="data">(.*?)</script>', report.read_text())
        shown = sum(len(algorithm["scores"]) for algorithm in json.loads(data)["algorithms"])
        print(f"The page holds {shown:,} results in {report.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
