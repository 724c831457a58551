"""Times whole processes, and prints Markdown tables. Run it through bench/run."""

import argparse
import json
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# Each table, with the tools that it compares cvc with.
PEERS = {
    "peers": ["pandera", "dataframely", "polars"],
    "jobs": ["duckdb", "polars"],
    "shapes": [],
    "cores": ["one core"],
    "tenfold": [],
}
OUTPUTS = {
    "split": {"--valid-out": "valid.parquet", "--quarantine-out": "quarantine.parquet"},
    "profile": {"--profile-out": "profile.json"},
}


@dataclass
class Sample:
    seconds: float
    mebibytes: float
    failures: int


def sample(command: list[str]) -> Sample:
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        child = os.posix_spawnp(
            command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, output.fileno(), 1)]
        )
        _, status, usage = os.wait4(child, 0)
        seconds = time.monotonic() - started
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{command} could not check")
        output.seek(0)
        answer = json.load(output)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Sample(seconds, usage.ru_maxrss / unit, answer if isinstance(answer, int) else answer["failure_count"])


def medians(commands: list[list[str]], runs: int) -> list[Sample]:
    """The commands take turns, so that a slow minute costs them all alike."""
    rounds = [[sample(command) for command in commands] for _ in range(runs)]
    if len({each.failures for samples in rounds for each in samples}) > 1:
        sys.exit(f"the failure counts differ: {list(zip(commands, rounds[0], strict=True))}")
    return [
        Sample(
            statistics.median(each.seconds for each in samples),
            statistics.median(each.mebibytes for each in samples),
            samples[0].failures,
        )
        for samples in zip(*rounds, strict=True)
    ]


def prepare(table: str, folder: Path) -> list[tuple[str, str, Path, Path]]:
    import inputs

    folder.mkdir(parents=True, exist_ok=True)
    chosen = {
        "peers": inputs.COMPARED,
        "jobs": inputs.JOBS,
        "shapes": inputs.SHAPES,
        "cores": inputs.LARGE,
        "tenfold": inputs.TENFOLD,
    }
    return [(each.label, each.job, *each.prepare(folder)) for each in chosen[table]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cvc", required=True)
    parser.add_argument("--data", required=True, type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--only", choices=list(PEERS), help="print one table; tenfold, which needs 25 GB more, is printed only then"
    )
    arguments = parser.parse_args()
    for table in [arguments.only] if arguments.only else ["peers", "jobs", "shapes", "cores"]:
        # In a process of its own, because a child's peak memory starts from its parent's.
        with multiprocessing.Pool(1) as pool:
            prepared = pool.apply(prepare, (table, arguments.data))
        peers = PEERS[table]
        print("\n| " + " | ".join(["Input", "Failures", "cvc", *peers]) + " |\n" + "|---" * (3 + len(peers)) + "|")
        for label, job, contract, data in prepared:
            outputs = [f"{flag}={data.with_name(name)}" for flag, name in OUTPUTS.get(job, {}).items()]
            commands = [[arguments.cvc, "validate", str(contract), str(data), "--format", "json", *outputs]]
            script, what = ("job_peer.py", [job, str(data)]) if table == "jobs" else ("peer.py", [str(data)])
            if table == "cores":
                commands.append(["taskset", "--cpu-list", "0", *commands[0]])
            else:
                commands += [[sys.executable, str(Path(__file__).with_name(script)), peer, *what] for peer in peers]
            results = medians(commands, arguments.runs)
            cells = [f"{result.seconds:.3f} s, {result.mebibytes:,.0f} MiB" for result in results]
            print("| " + " | ".join([label, f"{results[0].failures:,}", *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
