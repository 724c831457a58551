"""Seeded, random SQL rules with a table to run them on. Every function that `cvc explain sql` lists gets its turn."""

import random
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

Function = dict[str, Any]

COLUMNS: list[dict[str, str]] = [
    {"name": "id", "type": "int32"},
    {"name": "i", "type": "int64"},
    {"name": "k", "type": "int32"},
    {"name": "m", "type": "decimal(9,2)"},
    {"name": "x", "type": "float64"},
    {"name": "s", "type": "string"},
    {"name": "u", "type": "string"},
    {"name": "b", "type": "boolean"},
    {"name": "d", "type": "date"},
    {"name": "ts", "type": "timestamp"},
    {"name": "l", "type": "list", "items": "float64"},
]

LEAVES: dict[str, list[str]] = {
    "integer": ["i", "k", "k", "id", "2", "-1", "0"],
    "decimal": ["m", "m", "0.25", "-1.5"],
    "float": ["x"],
    "text": ["s", "s", "u", "u", "'a'", "'b,'"],
    "condition": ["b"],
    "date": ["d", "d", "DATE '2024-02-29'"],
    "timestamp": ["ts", "ts", "TIMESTAMP '2024-03-31 01:30:00'"],
    "list": ["l"],
}
NUMBERS = ["integer", "decimal", "float"]
SCALARS = [*NUMBERS, "text", "date", "timestamp"]

# The types that may stand for each kind of parameter, and the constants of those that must be constant.
TYPES_OF: dict[str, list[str]] = {
    "condition": ["condition"],
    "number": NUMBERS,
    "amount": NUMBERS,
    "float": NUMBERS,
    "integer": ["integer"],
    "text": ["text"],
    "characters": ["text"],
    "spelt": ["text", "integer"],
    "timestamp": ["timestamp", "date"],
    "temporal": ["timestamp", "date"],
    "list": ["list"],
}
CONSTANTS: dict[str, list[str]] = {
    "count": ["1", "2", "3"],
    "share": ["0", "0.25", "0.5", "0.9", "1"],
    "word": ["'-'"],
    "unit": [f"'{unit}'" for unit in ["year", "quarter", "month", "week", "day", "hour", "minute", "second"]],
    "regex": ["'^a'", "'[0-9]+'", "'b.*c$'", "'a|,'"],
    "timepattern": ["'%Y-%m-%d'", "'%d/%m/%Y %H:%M'"],
    "zone": ["'Europe/Berlin'", "'America/New_York'"],
}

# Calls whose arguments must suit each other, or whose type the function table leaves open. `{text}` is any text.
WRITTEN_OUT: dict[str, tuple[str, str]] = {
    "if": ("({condition}, {integer}, {integer})", "integer"),
    "date": ("({timestamp})", "date"),
    "timestamp": ("({date})", "timestamp"),
    "make_date": ("(2000 + id, 1 + id % 12, 1 + id % 28)", "date"),
    "date_part": ("({unit}, {timestamp})", "integer"),
    "strptime": ("(strftime({timestamp}, '%d/%m/%Y'), '%d/%m/%Y')", "timestamp"),
    "normalize": ("({text})", "text"),
    "regexp_like": ("({text}, {regex})", "condition"),
    "regexp_extract": ("({text}, '([a-c]),?([a-c])', 2)", "text"),
    "regexp_replace": ("({text}, '([a-c]),?', '<\\1>', 'g')", "text"),
    "date_add": ("({date}, k)", "date"),
    "arg_min": ("({decimal}, id)", "decimal"),
    "arg_max": ("({text}, id)", "text"),
    "lpad": ("({text}, k, 'xy')", "text"),
    "rpad": ("({text}, k, 'xy')", "text"),
    "string_to_array": ("({text}, ',')", "texts"),
    "array_to_string": ("(string_to_array({text}, ','), '-')", "text"),
    "array_contains": ("(l, {float})", "condition"),
    "median": ("({float})", "float"),
    "quantile_cont": ("({float}, {share})", "float"),
    # Of an odd number of rows, so that no two values are as common.
    "mode": ("(coalesce({condition}, false))", "condition"),
    "div": ("({integer}, {integer})", "integer"),
    "avg": ("({decimal})", "float"),
    "array_agg": ("({float})", "list"),
}
OPERATORS: dict[str, list[str]] = {
    "integer": ["{integer} + {integer}", "{integer} * k", "{integer} % 3", "{date} - {date}", "CAST(b AS INTEGER)"],
    "decimal": ["{decimal} - {integer}", "m * {decimal}", "CASE k WHEN 1 THEN {decimal} ELSE {decimal} END"],
    "float": ["{float} * {decimal}", "{integer} / 4", "CASE WHEN {condition} THEN {float} END"],
    "text": ["{text} || {text}", "CAST({integer} AS VARCHAR)", "CAST({date} AS VARCHAR)"],
    "condition": [
        "{condition} AND {condition}",
        "{condition} OR NOT {condition}",
        "{text} LIKE 'a%'",
        "{text} ILIKE '%!_%' ESCAPE '!'",
        "{integer} IN (1, 2, NULL)",
        "{decimal} BETWEEN {integer} AND {decimal}",
        "{integer} IS DISTINCT FROM {integer}",
        "{timestamp} < {date}",
    ],
    "date": ["{date} + k", "CAST({timestamp} AS DATE)"],
    "timestamp": ["{timestamp} + INTERVAL '1 month'", "{date} - INTERVAL '90 minutes'"],
}
FRAMES = [
    "",
    " ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW",
    " ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING",
    " ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
]
GOES_BY_ORDER = {"first", "last", "any_value", "string_agg", "array_agg"}
QUANTILES = {"median", "quantile_cont", "quantile_disc"}
SOURCES = [
    "t",
    "t WHERE {condition}",
    "t WHERE k NOT IN (SELECT k + 1 FROM t WHERE k IS NOT NULL AND {condition})",
    "t WHERE EXISTS (SELECT 1 FROM t o WHERE o.s = t.s AND o.m > t.m)",
    "t WHERE m >= (SELECT min(o.m) + 1 FROM t o WHERE o.k = t.k)",
    "t LEFT JOIN (SELECT DISTINCT k AS other FROM t WHERE {condition}) o ON other = k AND b WHERE other IS NULL",
    "t WHERE id IN (SELECT id FROM t EXCEPT ALL SELECT k FROM t)",
]


@dataclass(frozen=True)
class Rule:
    key: str
    """`expr` or `query`."""
    sql: str
    functions: frozenset[str]
    """Every function that it calls."""


def table(seed: int, rows: int = 40) -> pa.Table:
    """Ordinary values, with nulls, zeros, ties, empty text and the ends of months among them."""
    chance = random.Random(seed)

    def column(values: list[Any], ty: pa.DataType) -> pa.Array:
        return pa.array([None if chance.random() < 0.15 else chance.choice(values) for _ in range(rows)], ty)

    days = [date(2024, 1, 31), date(2024, 2, 29), date(2023, 12, 31), date(2021, 1, 3), date(1969, 7, 20)]
    start = datetime(2024, 1, 31, tzinfo=UTC)
    instants = [start + timedelta(seconds=chance.randrange(-(10**8), 10**8)) for _ in range(9)] + [start]
    texts = ["", "a", "abc", "A_c", " b,c ", "a,b,c", "12", "né", "b,"]
    amounts = ["0", "0.25", "-0.25", "1.05", "2.50", "-2.50", "19.99", "1234.56"]
    return pa.table(
        {
            "id": pa.array(range(rows), pa.int32()),
            "i": column([0, 1, -1, 7, -12, 100, 3_000_000_000], pa.int64()),
            "k": column([-2, 0, 1, 2, 3, 5], pa.int32()),
            "m": column([Decimal(amount) for amount in amounts], pa.decimal128(9, 2)),
            "x": column([0.0, 0.5, -0.5, 2.5, 0.1, 1.0, -7.25, 40.0], pa.float64()),
            "s": column(texts, pa.string()),
            "u": column(texts, pa.string()),
            "b": column([True, False], pa.bool_()),
            "d": column(days, pa.date32()),
            "ts": column(instants, pa.timestamp("us", "UTC")),
            "l": column([[], [1.0], [0.5, 2.5, 0.5], [None, 1.0]], pa.list_(pa.float64())),
        }
    )


class Generator:
    def __init__(self, functions: list[Function], seed: int) -> None:
        self.functions = functions
        self.chance = random.Random(seed)
        self.called: set[str] = set()
        # Functions whose results are exact and small enough to be another's argument.
        self.inner = [
            function
            for function in functions
            if function["kind"] == "row" and function["returns"] in ("integer", "text", "condition", "date")
        ]

    def rules(self, rounds: int) -> list[Rule]:
        """One rule for each function in each round. Later rounds nest other calls inside it."""
        return [self.rule(function, min(done, 2)) for done in range(rounds) for function in self.functions]

    def rule(self, function: Function, depth: int) -> Rule:
        self.called = set()
        call, ty = self.call(function, depth)
        name = function["names"][0]
        if function["kind"] == "row" and name != "unnest" and ty != "float" and self.chance.random() < 0.5:
            return Rule("expr", self.test_of(call, ty), frozenset(self.called))
        source = self.fill(self.chance.choice(SOURCES), 0)
        window = f" OVER (PARTITION BY b ORDER BY k NULLS LAST, id{self.chance.choice(FRAMES)})"
        if function["kind"] == "window":
            takes_frame = name.endswith("_value")
            call += window if takes_frame else " OVER (PARTITION BY b ORDER BY k DESC NULLS FIRST, id)"
        elif function["kind"] == "aggregate" and name in GOES_BY_ORDER:
            call, source = call[:-1] + " ORDER BY id DESC)", source + " GROUP BY k"
        elif function["kind"] == "aggregate" and name == "mode":
            source = "t WHERE id < 39"
        elif function["kind"] == "aggregate" and not name.startswith("arg_") and self.chance.random() < 0.3:
            call += " OVER (PARTITION BY b)" if name in QUANTILES else window
        elif function["kind"] == "aggregate":
            call += self.chance.choice(["", f" FILTER (WHERE {self.value('condition', 0)})"])
            source += self.chance.choice(["", " GROUP BY k", " GROUP BY b, s HAVING count(*) > 1"])
        sql = f"SELECT coalesce(sum({self.weight_of(ty)}), 0) + count(*) FROM (SELECT {call} AS v FROM {source}) z"
        return Rule("query", sql, frozenset(self.called))

    def test_of(self, call: str, ty: str) -> str:
        if ty in ("list", "texts"):
            return f"array_length({call}) < 2"
        if ty == "condition":
            return call
        return f"{call} {self.chance.choice(['<', '>=', '=', '<>'])} {self.value(ty, 0)}"

    @staticmethod
    def weight_of(ty: str) -> str:
        """A number that changes with the value `v`."""
        return {
            "float": "CASE WHEN abs(v) < 1e6 THEN v WHEN v > 0 THEN 7 WHEN v < 0 THEN 11 END",
            "text": "length(v) + 10 * strpos(v, 'a') + 100 * strpos(v, 'b')",
            "condition": "CASE WHEN v THEN 3 WHEN NOT v THEN 100 END",
            "date": "v - DATE '2000-01-01'",
            "timestamp": "date_diff('minute', TIMESTAMP '2000-01-01 00:00:00', v)",
            "list": "array_length(v) + coalesce(v[1], 9)",
            "texts": "array_length(v)",
        }.get(ty, "v")

    def call(self, function: Function, depth: int) -> tuple[str, str]:
        """A call of the function, and its type."""
        name = function["names"][0]
        self.called.add(name)
        if name in WRITTEN_OUT:
            arguments, ty = WRITTEN_OUT[name]
            return name + self.fill(arguments, depth), ty
        parameters = function["parameters"]
        parameters = parameters[: self.chance.randint(max(function["required"], 1), max(len(parameters), 1))]
        if function["repeats"]:
            parameters = parameters + parameters[-1:] * self.chance.randint(1, 2)
        any_value = self.chance.choice(SCALARS)
        types = [self.chance.choice(TYPES_OF.get(kind, [any_value])) for kind in parameters]
        values = [
            self.chance.choice(CONSTANTS[kind]) if kind in CONSTANTS else self.value(ty, depth, not position)
            for position, (kind, ty) in enumerate(zip(parameters, types))
        ]
        # Each function whose type varies, and that is not written out, gives a number like its arguments.
        alike = "float" if "float" in types[:1] or (name == "mod" and "float" in types) else "decimal"
        known = {"first": "".join(types[:1]), "element": "float", "varies": alike}
        return f"{name}({', '.join(values)})", known.get(function["returns"]) or str(function["returns"])

    def value(self, ty: str, depth: int, is_column: bool = False) -> str:
        """`is_column` keeps a call from being all constants, which cvc would work out before any engine sees it."""
        if depth == 0 or ty == "list":
            return self.chance.choice([leaf for leaf in LEAVES[ty] if leaf.isalpha() or not is_column])
        functions = [function for function in self.inner if function["returns"] == ty]
        if functions and self.chance.random() < 0.5:
            return self.call(self.chance.choice(functions), depth - 1)[0]
        return f"({self.fill(self.chance.choice(OPERATORS[ty]), depth - 1)})"

    def fill(self, template: str, depth: int) -> str:
        """Puts a value of that type, or a constant of that kind, in place of each `{name}`."""
        first, *rest = template.split("{")
        for part in rest:
            name, after = part.split("}")
            value = self.chance.choice(CONSTANTS[name]) if name in CONSTANTS else self.value(name, depth, True)
            first += value + after
        return first
