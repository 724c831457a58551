dataContractSpecification: 1.2.0
id: urn:shop:orders
info:
  title: Shop orders
  version: 2.1.0
  status: active
  description: Every paid order, with its lines.
  owner: checkout
  contact: {email: checkout@example.com, url: 'https://example.com/checkout'}
servers:
  files: {type: local, path: '{model}.csv', format: csv}
terms:
  usage: Reporting only.
  noticePeriod: P3M
models:
  orders:
    description: One row for each order.
    fields:
      order_id: {$ref: '#/definitions/order_id', primaryKey: true}
      state: {type: text, required: true, enum: [open, paid, sent]}
      total:
        type: decimal
        precision: 8
        scale: 2
        exclusiveMinimum: 0
        maximum: 900
        quality:
          - type: sql
            description: The mean total is under 500.
            dialect: duckdb
            query: SELECT avg({field}) FROM {model}
            mustBeLessThanOrEqualTo: 500
      email: {type: varchar, format: email, pii: true, tags: [contact]}
      voucher: {type: string, unique: true, pattern: '^[A-C]+$', minLength: 2, maxLength: 4}
      placed_at: {type: timestamp, required: true}
      loaded_at: {type: timestamp}
  lines:
    primaryKey: [order_id, position]
    fields:
      order_id: {$ref: '#/definitions/order_id', references: orders.order_id}
      position: {type: int, minimum: 1, exclusiveMaximum: 9}
    quality:
      - {type: library, metric: rowCount, mustBeGreaterThan: 0}
      - {type: text, description: A line is never changed.}
definitions:
  order_id: {title: Order number, type: long, description: Given at checkout., examples: [1001]}
servicelevels:
  availability: {percentage: 99.5%, description: In office hours.}
  retention: {period: P3Y, timestampField: orders.placed_at}
  freshness: {threshold: 25h, timestampField: orders.placed_at}
  latency: {threshold: PT2H, sourceTimestampField: orders.placed_at, processedTimestampField: orders.loaded_at}
