import argparse
import tempfile
from dataclasses import fields, replace
from fnmatch import fnmatch
from pathlib import Path

from . import chart, criterion, org, wan
from .cases import CASES, READERS, Case
from .contest import Contest, Programs
from .report import Result

CRITERION = {"decode": criterion.decode, "planning": criterion.planning}
NAMES = [*CRITERION, *(case.name for case in CASES)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", epilog=f"Cases: {', '.join(NAMES)}")
    parser.add_argument(
        "cases", nargs="*", default=["*"], help="names, or patterns such as 'wan-*'"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies each case's rows")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each contender")
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=sorted({each.program for each in READERS}),
        help="leaves a contender out",
    )
    parser.add_argument("--chart", type=Path, help="writes an SVG chart to this file")
    for name in [*CRITERION, *(field.name for field in fields(Programs))]:
        parser.add_argument(f"--{name}", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    for pattern in arguments.cases:
        if not any(fnmatch(name, pattern) for name in NAMES):
            parser.error(f"no case matches {pattern!r}; there are {', '.join(NAMES)}")
    return arguments


def measure(case: Case, programs: Programs, runs: int) -> Result:
    with org.serve(programs.emulator, case) as served, tempfile.TemporaryDirectory() as folder:
        contest = Contest(case, served, programs, Path(folder))
        floor = None
        if case.wan and case.task == "bulk":
            floor = wan.bulk_read(served.csv_bytes(contest.jobs.soql))
        elif case.wan and case.limit:
            floor = wan.first_rows(case.limit * len(served.table.columns))
        return Result(case, contest.run(runs), floor)


def main() -> None:
    arguments = parse_arguments()
    programs = Programs(*(getattr(arguments, field.name) for field in fields(Programs)))
    chosen = {name for name in NAMES if any(fnmatch(name, each) for each in arguments.cases)}
    for name, run in CRITERION.items():
        if name in chosen:
            print(run(getattr(arguments, name)), flush=True)
    results = []
    for case in (case.scaled(arguments.scale) for case in CASES if case.name in chosen):
        contenders = tuple(
            each for each in case.contenders if each.program not in arguments.without
        )
        results.append(measure(replace(case, contenders=contenders), programs, arguments.runs))
        print(results[-1].markdown(), flush=True)
    if arguments.chart:
        arguments.chart.write_text(chart.svg(results))


main()
