# Every key of the native format, for the exports to keep or to name.
contract_version: 2.1.0
dataset: shipments
namespace: logistics
owner: {team: dispatch, person: Owner Name, email: owner@example.com, x-pager: dispatch-on-call}
description: "Parcels that left a depot: {{ one }} row | each"
x-tier: gold
metadata: {cost_centre: 0071, reviewed: true, links: [a, b]}
schema:
  - {name: depot, id: c1, type: string, allowed_values: [NO, '007', "it's"], classification: public}
  - {name: parcel, type: uint32, exclusive_minimum: 0, description: Counted from 1 at each depot}
  - name: fee
    type: decimal(38,2)
    nullable: false
    minimum: 0.10
    exclusive_maximum: 123456789012345678901234567890.25
    multiple_of: 0.05
    forbidden_values: [13]
    unit: EUR
    added_in: 1.1.0
    default: 4.95
  - {name: weight, type: float32, maximum: 1e3, unit: kg, severity: warning, tolerance: 0.5%, examples: [1.5, 20]}
  - {name: ratio, type: number, id: not a stable id, optional: true}
  - {name: label code, type: varchar(12), pattern: '[A-Z]{2}\d+', min_length: 3, unique: true, renamed_from: label}
  - {name: contact, type: string, format: email, classification: pii, forbidden_values: [a@example.com], tolerance: 2}
  - {name: carrier, type: int16, references: carriers.id, migrate: CAST(carrier_code AS SMALLINT)}
  - {name: route, type: int8, references: depot routes.id, deprecated: {since: 2026-03-01, replacement: carrier}}
  - {name: booked, type: date, format: '%d.%m.%Y', minimum: 2020-01-01, timezone: Europe/Oslo}
  - {name: left_at, type: timestamp, nullable: false, timezone: Europe/Oslo, exclusive_minimum: 2020-01-01T00:00:00Z}
  - {name: scanned_at, type: timestamp, format: '%s', timezone: as shown by the scanner, deprecated: true}
  - {name: slot, type: time, maximum: '18:00:00'}
  - {name: transit, type: duration, maximum: 30d}
  - {name: signed, type: boolean, default: false, x-source: scanner}
  - {name: photo, type: binary, max_length: 4096}
  - {name: raw, type: any}
  - name: items
    type: list
    min_items: 1
    unique_items: true
    items:
      type: struct
      fields:
        - {name: sku, type: string, nullable: false, pattern: '^\w+$'}
  - {name: notes, type: map, max_items: 5, items: string}
  - {name: counts, type: map, fields: [{name: key, type: string, max_length: 3}, {name: value, type: int64}]}
strict: true
ordered: true
semantics: {grain: one parcel, primary_key: [parcel, depot], late_arrival: Up to two days, timezone: UTC}
unique: [[carrier, left_at], [route]]
quality_checks:
  - {name: light_or_paid, expr: weight < 5 OR fee > 1, tolerance: 3, description: Heavy parcels cost more}
  - {name: few_unsigned, query: SELECT count(*) FROM shipments WHERE NOT signed, maximum: 100, severity: warning}
  - {name: mean_fee, query: SELECT avg(fee) FROM shipments, exclusive_minimum: 1, maximum: 50, x-why: pricing}
  - {name: one_depot, query: SELECT count(DISTINCT depot) FROM shipments, minimum: 1, maximum: 3}
  - Totals agree with the carriers' invoices
sla: {freshness: 90m, freshness_column: left_at, row_count: {min: 1, max: 100000}, availability: 99.9%, x-contact: noc}
on_violation: quarantine
compatibility: {backward: true, transitive: true}
versioning: {policy: additive-only, deprecation_notice: 30d}
deprecated: {since: 2026-06-01, replacement: consignments, removal_version: 3.0.0, guidance: Move by autumn}
csv: {delimiter: ';', decimal: ',', encoding: windows-1252, skip_rows: 1, null_values: [NA, NULL]}
requires: ^2.1
