"""Good and bad rows for an importer's tests, and cvc's verdict on each."""

import json
import random

from support import CVC, run


def rows(good, others, count=300):
    """Rows made of `good` values, with each of `others` in turn, and then with random ones of both."""
    chance = random.Random(1)

    def row(share):
        return {
            name: chance.choice(others[name] if name in others and chance.random() < share else values)
            for name, values in good.items()
        }

    each = [row(0) | {name: value} for name, values in others.items() for value in values]
    return each + [row(0.07) for _ in range(count)]


def imported(source, *arguments):
    contract = source.with_name("imported.yaml")
    contract.write_text(run(CVC, "import", source, *arguments).stdout)
    run(CVC, "lint", contract, "--fail-on", "warning")
    return contract


def assert_agreement(contract, records, is_valid, spell=str):
    """cvc fails exactly the records that the real tool refuses. `spell` writes what JSON has no type for."""
    data, failures = contract.with_name("rows.jsonl"), contract.with_name("failures.jsonl")
    data.write_text("".join(json.dumps(record, default=spell) + "\n" for record in records))
    run(CVC, "validate", contract, data, "--failures-out", failures, exits=(1,))
    failed = {json.loads(line)["index"] for line in failures.read_text().splitlines()}
    refused = {index for index, record in enumerate(records) if not is_valid(record)}
    assert len(records) / 10 < len(refused) < len(records) * 0.9
    assert None not in failed
    assert [(index in refused, records[index]) for index in sorted(failed ^ refused)] == []
