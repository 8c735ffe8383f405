"""Record what Jinja2 makes of each line of cases.txt, into recorded.jsonl.

Run it with a Python that has jinja2. In cases.txt, ⏎ stands for a newline.
"""

import json
from decimal import Decimal
from pathlib import Path

import jinja2


def record(environment: jinja2.Environment, template: str) -> dict[str, object]:
    try:
        text = environment.from_string(template).render(decimal=Decimal)
    except Exception as error:  # Any failure is an outcome to record.
        return {"template": template, "error": type(error).__name__}
    return {"template": template, "expected": text}


def main() -> None:
    folder = Path(__file__).parent
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, extensions=["jinja2.ext.do"])
    lines = (folder / "cases.txt").read_text(encoding="utf-8").splitlines()
    cases = [record(environment, line.replace("⏎", "\n")) for line in lines if line]
    recorded = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    (folder / "recorded.jsonl").write_text(recorded, encoding="utf-8")


if __name__ == "__main__":
    main()
