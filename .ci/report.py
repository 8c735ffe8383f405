"""Sums up `go test -json`: a line for each package, and the output of whatever failed or was skipped.

It exits with 1 if anything did, or if no test ran.
"""

import json
import sys
from collections import Counter, defaultdict

SECOND_PASS = "Again, with the store on PostgreSQL"


def main() -> int:
    output: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    counts: Counter[str] = Counter()
    on_postgresql: set[str] = set()
    problems: list[str] = []

    def note(verdict: str, package: str, test: str) -> None:
        store = " (store on PostgreSQL)" if test and package in on_postgresql else ""
        problems.append(f"\n{verdict} {package} {test}{store}\n" + "".join(output.pop((package, test), [])))

    for line in sys.stdin:
        if not line.startswith("{"):
            print(line, end="")
            continue
        event = json.loads(line)
        action, package, test = event["Action"], event.get("Package", ""), event.get("Test", "")
        if action == "build-output":
            print(event["Output"], end="")
        elif action == "output":
            if event["Output"].startswith(SECOND_PASS):
                on_postgresql.add(package)
            if not event["Output"].startswith("=== "):
                output[package, test].append(event["Output"])
        elif test and action in ("pass", "fail", "skip"):
            counts[action] += 1
            if action != "pass":
                note(action.upper(), package, test)
            output.pop((package, test), None)
        elif action in ("pass", "fail"):
            print(f"{'ok  ' if action == 'pass' else 'FAIL'} {event.get('Elapsed', 0):6.1f}s {package}")
            if action == "fail":
                # A panic or a timeout leaves its message with a test that never ended.
                for owner, unfinished in list(output):
                    if owner == package:
                        note("FAIL", package, unfinished)

    print("".join(problems))
    print(f"{counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped")
    return 1 if problems or not counts["pass"] else 0


if __name__ == "__main__":
    sys.exit(main())
