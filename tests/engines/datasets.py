"""Tables that break every kind of rule, each with its contract and the failures worked out for it."""

# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-any-generics

import itertools
import math
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa

NAN, INF = math.nan, math.inf


@dataclass
class Dataset:
    table: pa.Table
    columns: list
    top: dict = field(default_factory=dict)
    # The table that references call `users`.
    users: pa.Table | None = None
    # The failures of every check that has any, in the order of the report.
    failures: tuple = ()


def of_columns(*columns, top=None, users=None, failures=()):
    """Each column is its rules, its stored type and its values. Short ones are filled up with nulls."""
    rows = max(len(values) for _, _, values in columns)
    arrays = {rules["name"]: pa.array(values + [None] * (rows - len(values)), ty) for rules, ty, values in columns}
    return Dataset(pa.table(arrays), [rules for rules, _, _ in columns], top or {}, users, failures)


def rules(name, ty, **more):
    return {"name": name, "type": ty, **more}


def decimals(*texts):
    return [Decimal(text) for text in texts]


def numbers():
    floats = [0.0, -0.0, 0.1, 0.3, 0.35, 1e-7, 1e22, -2.5, NAN, INF, -INF, None]
    big = 2**53
    return of_columns(
        (rules("f", "float64", nullable=False, minimum=0, maximum=0.3, multiple_of=0.1), pa.float64(), floats),
        (rules("g", "float64", exclusive_minimum=0, exclusive_maximum=0.35, unique=True), pa.float64(), floats),
        (rules("h", "float64", allowed_values=[0, *range(1, 12), 0.1], forbidden_values=[0.1]), pa.float64(), floats),
        (rules("r", "float32", maximum=0.1, multiple_of=0.05), pa.float32(), [0.1, 0.15, 0.11, -0.05]),
        (rules("i", "int64", maximum=big, multiple_of=1.5), pa.int64(), [big, big + 1, 3, 4, -(2**63)]),
        (rules("j", "int32", minimum=1.5, exclusive_maximum=2.5, maximum="1e40"), pa.int32(), [1, 2, 3]),
        (rules("u", "uint64", minimum=2**63, multiple_of=5), pa.uint64(), [2**64 - 1, 2**63 - 1]),
        (rules("b", "uint8", allowed_values=[255, 0]), pa.uint8(), [255, 0, 7]),
        (
            rules("d", "decimal(38,2)", exclusive_minimum="0.005", multiple_of="0.25"),
            pa.decimal128(38, 2),
            decimals("0.00", "0.01", "0.75", "9" * 36 + ".75", "9" * 36 + ".76"),
        ),
        (rules("e", "decimal", multiple_of="0.002"), pa.decimal128(12, 4), decimals("0.0040", "0.0041", "1000")),
        (rules("n", "number", minimum=0.1, multiple_of=0.1), pa.float64(), [0.1, 0.7, 0.05, NAN]),
        (rules("m", "number", maximum=big, allowed_values=[big, 2]), pa.int64(), [big, big + 1, 2]),
        failures=(2, 3, 4, 5, 2, 5, 4, 8, 1, 2, 1, 1, 3, 1, 1, 1, 1, 1, 1, 2, 1, 2, 2, 1, 1),
    )


def text():
    def column(name, values, **more):
        return rules(name, "string", **more), pa.string(), values

    awkward = ["it's", 'say "hi"', "back\\slash", "${env:HOME}", "a\nb", "%_", "'); DROP TABLE t; --", "é😀", ""]
    return of_columns(
        column("member", [*awkward, "its", "IT'S", "back\\\\slash", " "], allowed_values=awkward),
        column("banned", ["x", "X", "x ", "\\"], forbidden_values=["x", "\\"]),
        column("length", ["😀😀", "e\u0301", "abc", "a", "", "  "], min_length=2, max_length=2),
        column("digits", ["12", "١٢", "12\n", "\n12", ""], pattern=r"^\d+$"),
        column("search", ["xaby", "AB", "a\nb"], pattern="ab"),
        column("dot", ["a😀b", "a\rb", "a\nb", "a\u2028b"], pattern="^a.b$"),
        column("word", ["a cat", "écat", "concat", "cat_"], pattern=r"\bcat\b"),
        column("space", ["a b", "a\u00a0b", "a_b"], pattern=r"^\w\s\w$"),
        column("case", ["ÉK", "é\u212a", "ek"], pattern="(?i)^ék$"),
        column("brackets", ["]-^", "&&[", ":", "a"], pattern=r"^[\]\-^&\[:]+$"),
        column("long", ["a" * 299, "a" * 300, "a" * 600, "a" * 601], pattern="^a{300,600}$"),
        column("letters", ["Åж", "Å1"], pattern=r"^\p{Lu}\p{Ll}$"),
        column("email", ["a@b.co", "å@b.no", "a@b", "a b@c.de", "a@b.co\n"], format="email"),
        column("uuid", ["123e4567-e89b-12d3-a456-426614174000", "123e4567"], format="uuid"),
        column("uri", ["https://a.example/?q=%20", "no scheme", "a:%zz"], format="uri"),
        column("host", ["a.example", "-a", ".".join(["a" * 60] * 5)], format="hostname"),
        column("v4", ["10.0.0.1", "256.0.0.1"], format="ipv4"),
        column("v6", ["::1", "::ffff:1.2.3.4", ":::"], format="ipv6"),
        (rules("bytes", "binary", max_length=2, allowed_values=["é"]), pa.binary(), ["é".encode(), b"\xff\0\1"]),
        (rules("flag", "boolean", allowed_values=[True]), pa.bool_(), [True, False]),
        failures=(4, 2, 3, 4, 2, 3, 2, 1, 1, 1, 2, 1, 3, 1, 2, 2, 1, 1, 1, 1, 1),
    )


def names():
    spellings = ["select", "a b", "a.b", 'q"q', "t`t", "it's", "x\\", "*", "^a$", "名前", "; --", "MixedCase"]
    spellings += ["failures", "check", "name", "m1", "copies", "row_total", "%s"]
    columns = [(rules(name, "int64", minimum=0, unique=True), pa.int64(), [-1, 5, 5]) for name in spellings]
    checks = [{"name": 'it\'s \\ "odd"; -- ${x}', "expr": '"a b" + "q""q" + mixedcase > 0'}]
    return of_columns(*columns, top={"quality_checks": checks}, failures=(2, 1) * len(spellings) + (1,))


def times():
    noon = datetime(2026, 7, 1, 12, tzinfo=UTC)
    instants = [noon - timedelta(microseconds=1), noon, noon + timedelta(hours=2)]
    clocks = [instant.replace(tzinfo=None) for instant in instants]
    bound = "2026-07-01T12:00:00Z"
    return of_columns(
        (rules("zoned", "timestamp", minimum=bound), pa.timestamp("us", "UTC"), instants),
        (rules("naive", "timestamp", exclusive_maximum=bound), pa.timestamp("us"), clocks),
        (rules("oslo", "timestamp", minimum=bound, timezone="Europe/Oslo"), pa.timestamp("us"), clocks),
        (rules("east", "timestamp", allowed_values=[bound], timezone="+02:00"), pa.timestamp("us"), clocks),
        (rules("day", "date", maximum="2026-07-01"), pa.date32(), [date(2026, 7, 1), date(2026, 7, 2)]),
        (rules("clock", "time", minimum="09:00:00"), pa.time64("us"), [time(8, 59, 59, 999999), time(9)]),
        top={
            "quality_checks": [
                {"name": "same instant", "expr": "zoned = oslo"},
                {"name": "against text", "expr": "zoned < '2026-07-01T14:00:00'"},
                {"name": "plus interval", "expr": "oslo + INTERVAL '1 hour' >= naive"},
                {"name": "hour", "expr": "EXTRACT(HOUR FROM zoned) = 12"},
                {"name": "as date", "expr": "CAST(zoned AS DATE) = day"},
            ],
            "sla": {"freshness": "1h", "freshness_column": "zoned"},
        },
        failures=(1, 2, 2, 2, 1, 1, 3, 1, 3, 2, 1, 1),
    )


def keys():
    return of_columns(
        (rules("a", "int64"), pa.int64(), [1, 1, 1, 2, 2, None, None, 3]),
        (rules("b", "string"), pa.string(), ["x", "x", "X", "y", "y ", "z", "z", "x"]),
        (rules("c", "string", unique=True), pa.string(), ["p", "p", "p", None, None, "", "", "q"]),
        (rules("user", "int64", references="users.id"), pa.int64(), [1, 2, 9, 9, None]),
        (rules("nick", "string", references="users.nick"), pa.string(), ["ann", "Ann"]),
        (rules("parent", "int64", references="t.a"), pa.int64(), [3, 4]),
        top={"semantics": {"primary_key": ["a", "b"]}, "unique": [["a", "c"], ["b", "c", "user"]]},
        users=pa.table({"id": [1, 2, 2, None], "nick": ["ann", "bo", "bo", None]}),
        failures=(2, 3, 2, 5, 2, 1, 1),
    )


def nested():
    line = pa.struct([("sku", pa.string()), ("n", pa.int32()), ("tags", pa.list_(pa.string()))])
    line_rules = [
        rules("sku", "string", nullable=False, pattern="^S", unique=True),
        rules("n", "int32", minimum=1),
        rules("tags", "list", items={"type": "string", "max_length": 1}),
    ]
    lines = [
        [{"sku": "S1", "n": 0, "tags": ["a", "bb", "cc"]}, {"sku": "x", "n": -1, "tags": []}],
        [{"sku": None, "n": 1, "tags": None}, None, {"sku": "S1", "n": None, "tags": ["dd"]}],
        [],
    ]
    scores = {"type": "float64", "nullable": False, "minimum": 0}
    return of_columns(
        (rules("lines", "list", min_items=1, items={"type": "struct", "fields": line_rules}), pa.list_(line), lines),
        (
            rules("scores", "list", max_items=3, unique_items=True, items=scores),
            pa.list_(pa.float64()),
            [[1.0, 1.0], [None, None, -1.0, NAN], [2.0]],
        ),
        (
            rules("address", "struct", fields=[rules("zip code", "string", nullable=False, min_length=4)]),
            pa.struct([("zip code", pa.string())]),
            [{"zip code": "12"}, {"zip code": None}, None, {"zip code": "0150"}],
        ),
        (
            rules("labels", "map", max_items=1, items={"type": "int64", "maximum": 5}),
            pa.map_(pa.string(), pa.int64()),
            [[("a", 6), ("b", 7)], [("a", 1)], []],
        ),
        failures=(1, 1, 2, 1, 2, 3, 1, 1, 3, 2, 1, 1, 1, 2),
    )


def expressions():
    expressions = {
        "a / b > 0": 1,
        "a / b < 100": 1,
        "a * a * 2 < 1000": 1,
        "a % 2 = 0": 2,
        "a BETWEEN 1 AND b": 2,
        "a NOT IN (1, 4)": 2,
        "coalesce(a, 0) <> 0 OR s IS NULL": 1,
        "CASE WHEN b = 0 THEN a > 5 ELSE true END": 1,
        "abs(x - 0.5) < 0.3": 3,
        "round(x, 1) = 0.2": 3,
        "s LIKE 'a_c%'": 2,
        "s ILIKE 'é%'": 4,
        "s <> 'a\\c'": 1,
        "s < 'a'": 4,
        "length(trim(s)) = 3": 3,
        "upper(s) = s": 4,
        "substr(s, 2, 1) = 'b'": 3,
        "starts_with(s, 'a') AND NOT ends_with(s, 'c')": 4,
        "s || '!' = 'abc!'": 4,
        "s ~ '^[a-c]+$'": 4,
        "a IS DISTINCT FROM b": 1,
        "TRY_CAST(s AS INT) IS NOT NULL": 5,
        "split_part(s, 'b', 1) = 'a'": 4,
    }
    queries: list[tuple] = [
        ("SELECT avg(CASE WHEN a > 1 THEN 1 ELSE 0 END) FROM t", {"minimum": 0.6, "maximum": 0.6}, 0),
        ("SELECT sum(b) / count(*) FROM t", {"maximum": 1}, 1),
        ("SELECT count(DISTINCT \"s\") AS \"how many\" FROM t WHERE s <> 'it''s'", {"minimum": 5, "maximum": 5}, 0),
        ("WITH g AS (SELECT b, count(*) AS n FROM t GROUP BY b) SELECT max(n) FROM g", {"maximum": 1}, 1),
        ("SELECT count(*) FROM t JOIN t u ON t.a = u.b", {"minimum": 2, "maximum": 2}, 0),
        ("SELECT count(a) * 100.0 / count(*) FROM t", {"minimum": 80, "maximum": 80}, 0),
        ("SELECT max(a) FROM t WHERE a > 1e12", {"minimum": 0}, 1),
        ("SELECT a FROM t", {"minimum": -100}, 1),
        ("SELECT a, b FROM t LIMIT 1", {"minimum": 0}, 1),
        ("SELECT sum(x) FROM t", {"minimum": 0}, 1),
    ]
    checks = [{"name": text, "expr": text} for text in expressions]
    checks += [{"name": text, "query": text, **bounds} for text, bounds, _ in queries]
    failures = itertools.chain(expressions.values(), (failures for _, _, failures in queries), [1])
    return of_columns(
        (rules("a", "int32"), pa.int32(), [1, 4, 2**31 - 1, 2, None]),
        (rules("b", "int32"), pa.int32(), [2, 0, -1, 2, 3]),
        (rules("x", "float64"), pa.float64(), [0.21, 0.9, NAN, 0.0]),
        (rules("s", "string"), pa.string(), ["abc", "a\\cd", "Ébc\t", "B", "a\\c"]),
        top={"quality_checks": [*checks, "Totals agree with the ledger"], "sla": {"row_count": {"min": 6}}},
        failures=tuple(count for count in failures if count),
    )


def arithmetic():
    """Where Polars and the databases would each go their own way."""
    expressions = {
        "a % 3 = -1": 2,
        "m + 0.2 = 0.3": 3,
        "m / 3 = 0.1": 3,
        "m / a < 1": 1,
        "a * 0.1 = 0.7": 2,
        "round(m) = 3": 3,
        "round(m, 1) = -1.3": 3,
        "round(x) = 3": 1,
        "round(y, 2) IN (2.67, -2.67, 0.13)": 1,
        "f IS TRUE": 3,
        "f IS FALSE": 3,
        "strpos(s, 'b') = 2": 1,
        "d - e <= 3": 1,
        "d + 1 > e": 1,
    }
    return of_columns(
        (rules("a", "int32"), pa.int32(), [7, 0, -7]),
        (rules("m", "decimal(9,2)"), pa.decimal128(9, 2), decimals("2.50", "0.10", "-1.25", "0.30")),
        (rules("x", "float64"), pa.float64(), [2.5, 3.5]),
        (rules("y", "float64"), pa.float64(), [2.675, -2.675, 0.125, 2.6751]),
        (rules("f", "boolean"), pa.bool_(), [True, False]),
        (rules("s", "string"), pa.string(), ["ab", "a"]),
        (rules("d", "date"), pa.date32(), [date(2026, 1, 4), date(2026, 1, 5), date(2025, 1, 1)]),
        (rules("e", "date"), pa.date32(), [date(2026, 1, 1)] * 3),
        top={"quality_checks": [{"name": text, "expr": text} for text in expressions]},
        failures=tuple(expressions.values()),
    )


def shape():
    table = pa.table({"b": [1], "a": [2**40], "extra": ["x"], "c": ["1"], "d": decimals("1.234")})
    columns = [rules("a", "int32"), rules("b", "float64"), rules("c", "int64"), rules("d", "decimal(9,2)")]
    return Dataset(table, columns, {"strict": True, "ordered": True}, failures=(1, 2, 1, 1, 1, 1))


def empty():
    dataset = keys()
    dataset.table = dataset.table.slice(0, 0)
    dataset.top["sla"] = {"row_count": {"min": 1}}
    dataset.failures = (1,)
    return dataset


def metrics():
    """ODCS, because only it can declare these."""

    def metric(name, kind, **more):
        return {"name": name, "type": "library", "metric": kind, **more}

    quality = [
        metric("nulls", "nullValues", mustBe=1),
        metric("few nulls", "nullValues", mustBeLessThan=20, unit="percent"),
        metric("missing", "missingValues", arguments={"missingValues": [None, "N/A"]}, mustBe=2),
        metric("invalid", "invalidValues", arguments={"validValues": ["a"]}, mustBeGreaterThan=1),
        metric("copies", "duplicateValues", mustBe=2),
        metric("few copies", "duplicateValues", mustNotBeBetween=[1, 3]),
    ]
    properties = [{"name": "s", "logicalType": "string", "quality": quality}, {"name": "n", "logicalType": "integer"}]
    table = {"name": "t", "properties": properties}
    table["quality"] = [metric("rows", "rowCount", mustNotBe=5), metric("whole rows", "duplicateValues", mustBe=1)]
    top = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": "t", "version": "1.0.0", "status": "active"}
    rows = pa.table({"s": ["a", "a", "a", "N/A", None], "n": [None, None, 0, None, None]})
    return Dataset(rows, [table], top, failures=(1, 1, 1, 1))


def named_metrics():
    """Each check comes with its failures. A group may have no key, no value, or NaN."""
    checks: list[tuple[dict, int]] = [
        ({"metric": "row_count", "minimum": 9}, 1),
        ({"metric": "row_count", "group_by": ["shop"], "minimum": 2}, 2),
        ({"metric": "row_count", "group_by": ["day", "open"], "maximum": 2}, 1),
        ({"metric": "row_count", "group_by": ["at"], "where": "n > 0", "maximum": 1}, 2),
        ({"metric": "null_count", "column": "x", "minimum": 2, "maximum": 2}, 0),
        ({"metric": "null_share", "column": "n", "maximum": "10%"}, 1),
        ({"metric": "null_share", "column": "x", "group_by": ["shop"], "maximum": "0%"}, 2),
        ({"metric": "distinct_count", "column": "shop", "minimum": 3, "maximum": 3}, 0),
        ({"metric": "min", "column": "n", "group_by": ["shop"], "minimum": 0}, 2),
        ({"metric": "max", "column": "price", "maximum": 1e30}, 0),
        ({"metric": "max", "column": "n", "group_by": ["price"], "maximum": 8}, 2),
        ({"metric": "sum", "column": "x", "where": "shop = 'a'", "minimum": 0.6, "maximum": 0.6}, 0),
        ({"metric": "sum", "column": "x", "group_by": ["shop"], "maximum": 0.6}, 3),
        ({"metric": "sum", "column": "amount", "group_by": ["open"], "maximum": 0.3}, 2),
        ({"metric": "mean", "column": "price", "group_by": ["shop"], "minimum": 1.5}, 2),
        ({"metric": "mean", "column": "open", "maximum": 0.5}, 1),
        ({"metric": "mean", "column": "n", "where": "n > 100", "maximum": 1}, 1),
        ({"metric": "stddev", "column": "n", "group_by": ["shop"], "maximum": 1}, 3),
        ({"metric": "median", "column": "price", "maximum": 1}, 1),
        ({"metric": "median", "column": "place.floor", "group_by": ["place.city"], "maximum": 1}, 1),
        ({"metric": "quantile", "quantile": 0.9, "column": "n", "group_by": ["open"], "maximum": 3}, 2),
        ({"expr": "n > 1", "where": "shop = 'a'"}, 1),
    ]
    days, noon = [date(2026, 1, 1)] * 4 + [date(2026, 1, 2)] * 3, datetime(2026, 1, 1, 12, tzinfo=UTC)
    place = pa.struct([("city", pa.string()), ("floor", pa.int32())])
    places = [{"city": "Oslo", "floor": 1}] * 4 + [{"city": None, "floor": floor} for floor in (1, 2, 4)]
    return of_columns(
        (rules("shop", "string"), pa.string(), ["a", "a", "a", "A", "b", "b", None]),
        (rules("n", "int64"), pa.int64(), [1, 2, 3, -1, 5, 9, None]),
        (rules("x", "float64"), pa.float64(), [0.1, 0.2, 0.3, NAN, 1.5, 2.5, None]),
        (rules("price", "decimal(9,2)"), pa.decimal128(9, 2), decimals("1", "1", "2", "1.25", "3", "3", "4.5")),
        (rules("amount", "decimal"), pa.decimal128(9, 2), decimals("0.1", "0.2", "0", "0", "0.25", "0.06")),
        (rules("open", "boolean"), pa.bool_(), [True] * 4 + [False] * 2),
        (rules("day", "date"), pa.date32(), days),
        (rules("at", "timestamp"), pa.timestamp("us", "UTC"), [noon] * 4),
        (rules("place", "struct", fields=[rules("city", "string"), rules("floor", "int32")]), place, places),
        top={"quality_checks": [{"name": f"m{number}", **check} for number, (check, _) in enumerate(checks)]},
        failures=tuple(failures for _, failures in checks if failures),
    )


def whole_decimals():
    """Warehouses keep every integer as a decimal without places."""
    return of_columns(
        (rules("fits", "decimal(38,0)", minimum=0), pa.int64(), [2**63 - 1, -1]),
        (rules("small", "decimal(2,0)"), pa.int32(), [99, -100]),
        failures=(1, 1),
    )


ALL = {
    make.__name__: make
    for make in (
        numbers,
        text,
        names,
        times,
        keys,
        nested,
        expressions,
        arithmetic,
        shape,
        empty,
        metrics,
        named_metrics,
        whole_decimals,
    )
}
