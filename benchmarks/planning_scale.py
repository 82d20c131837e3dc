"""What `rotting plan` costs on a year of 200 and of 2,000 ads, and how soon it refuses too much.

Usage: python -m benchmarks.planning_scale
"""

import contextlib
import io
import json
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

SIZES = (200, 2_000)
TARGET = 13
EXAMPLE = Path(__file__).parents[1] / "examples" / "simulated-ads.csv"


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def measure(path):
    """In a process of its own. Start-up is left out, since it would flatter the ratio."""
    from rotting._cli import main

    def plan(export):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
            main(["plan", str(export)])

    plan(EXAMPLE)
    seconds, megabytes = time.process_time(), peak_megabytes()
    plan(path)
    print(json.dumps([time.process_time() - seconds, peak_megabytes() - megabytes]))


def changed_budget(ads=2_000):
    """The time of a second plan, for another budget, over that of the first."""
    import rotting
    from benchmarks.accounts import simulate_account

    rotting.fit(rotting.read_export(EXAMPLE)).plan()
    for days in (30, 90, 365):
        history = simulate_account(ads=ads, ad_sets=ads // 5, days=days).history()
        start = time.process_time()
        model = rotting.fit(history)
        budget, middle = model.plan().budget, time.process_time()
        model.plan(budget=1.1 * budget)
        ratio = (time.process_time() - middle) / (middle - start)
        print(f"A changed budget, {ads:,} ads over {days} days: {ratio:.2f} (target: at most 0.2)")


def write_account(ads, path):
    from benchmarks.accounts import simulate_account

    kind = {"days": 365, "latest_start": 30, "halving": 1e6, "volume_spread": 0.8}
    simulate_account(ads=int(ads), ad_sets=int(ads) // 5, **kind).history().write_csv(path)


def apart(*arguments):
    command = [sys.executable, "-m", "benchmarks.planning_scale", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout or "null"), done.stderr.strip()


def main():
    with tempfile.TemporaryDirectory() as folder:
        costs, path = [], Path(folder, "export")
        for ads in SIZES:
            apart(ads, path)
            costs.append(apart(path)[0])
            print("{:,} ads: {:.1f} CPU seconds, {:.0f} MB".format(ads, *costs[-1]))
        for what, small, large in zip(("Time", "Memory"), *costs, strict=True):
            print(f"{what}: {large / small:.1f} times (target: at most {TARGET})")

        with path.open("wb") as file:
            file.truncate(501_000_000)
        (seconds, _), refusal = apart(path)
        print(f"A file of 501 MB, {seconds:.3f} CPU seconds: {refusal}")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
            book.writestr("xl/workbook.xml", "")
            with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
                for _ in range(501):
                    sheet.write(b" " * 10**6)
        (seconds, _), refusal = apart(path)
        print(f"A workbook that unpacks to 501 MB, {seconds:.3f} CPU seconds: {refusal}")
    changed_budget()


if __name__ == "__main__":
    {0: main, 1: measure, 2: write_account}[len(sys.argv) - 1](*sys.argv[1:])
