# Two tables, with the sections and spellings of ODCS that have no direct native twin.
apiVersion: v3.2.0
kind: DataContract
id: urn:example:shop
name: shop
version: 1.0.0
status: draft
domain: sales
tenant: example
tags: [core]
description: {purpose: Orders and their buyers, usage: Reporting}
servers:
  - {server: files, type: local, path: './{object}.csv', format: csv}
  - {server: warehouse, type: postgres, host: localhost, port: 5432, database: shop, schema: public}
team:
  name: checkout
  members:
    - {username: former-owner, role: owner, dateOut: '2025-01-01'}
    - {username: owner@example.com, name: Owner Name, role: owner}
roles: [{role: analyst, access: read}]
support: [{channel: '#shop', tool: slack}]
price: {priceAmount: 9.90, priceCurrency: EUR, priceUnit: month}
customProperties: [{property: steward, value: finance}]
schema:
  - name: buyers
    id: buyers_id
    businessName: Buyers
    properties:
      - {name: id, id: buyer_key, logicalType: integer, physicalType: bigint, primaryKey: true}
      - {name: country, logicalType: string, physicalType: char(2), primaryKey: false, partitioned: true}
      - name: email
        logicalType: string
        classification: restricted
        logicalTypeOptions: {format: email}
        quality:
          - {metric: nullValues, mustBeLessThan: 50, unit: percent}
          - {metric: duplicateValues, mustBe: 0, description: One account to an address, dimension: uniqueness}
  - name: orders
    physicalName: order_rows
    dataGranularityDescription: one order
    properties:
      - {name: number, physicalName: order_no, logicalType: integer, primaryKey: true}
      - name: buyer
        logicalType: integer
        relationships: [{to: schema/buyers_id/properties/buyer_key, id: placed_by}]
      - name: status
        logicalType: string
        enum: [{value: open, label: Not yet paid}, {value: paid}]
        quality: [{type: text, description: Support may reopen an order}]
      - name: total
        logicalType: number
        physicalType: decimal(9,2)
        logicalTypeOptions: {minimum: 0}
        customProperties: [{property: unit, value: EUR}]
        quality:
          - {name: mean_total, type: sql, query: 'SELECT avg({property}) FROM {object}', mustBeBetween: [1, 100]}
          - {name: drift, type: custom, engine: soda, implementation: anomaly score for total < default}
      - name: placed
        physicalName: placed_at
        logicalType: timestamp
        logicalTypeOptions: {format: 'yyyy-MM-dd HH:mm', timezone: false, defaultTimezone: Europe/Oslo}
    quality:
      - {metric: rowCount, mustBeGreaterThan: 1, name: not_empty}
      - {metric: duplicateValues, arguments: {properties: [buyer, placed]}, mustBeLessOrEqualTo: 1, severity: info}
slaProperties:
  - {property: latency, value: 2, unit: d, element: orders.placed, driver: analytics}
  - {property: retention, value: 5, unit: y, element: orders.placed}
