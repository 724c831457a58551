apiVersion: v3.2.0
kind: DataContract
id: shipments
name: shipments
version: '2.1.0'
status: deprecated
domain: logistics
description:
  purpose: 'Parcels that left a depot: {{ one }} row | each'
team:
  name: dispatch
  members:
    - username: owner@example.com
      name: Owner Name
      role: owner
schema:
  - name: shipments
    logicalType: object
    physicalType: table
    dataGranularityDescription: one parcel
    properties:
      - name: depot
        id: c1
        logicalType: string
        required: true
        primaryKey: true
        primaryKeyPosition: 2
        classification: public
        enum:
          - value: 'NO'
          - value: '007'
          - value: 'it''s'
      - name: parcel
        logicalType: integer
        logicalTypeOptions:
          exclusiveMinimum: 0
          format: u32
        required: true
        primaryKey: true
        primaryKeyPosition: 1
        description: Counted from 1 at each depot
      - name: fee
        logicalType: number
        physicalType: 'decimal(38,2)'
        logicalTypeOptions:
          minimum: 0.10
          exclusiveMaximum: 123456789012345678901234567890.25
          multipleOf: 0.05
        required: true
        quality:
          - type: library
            metric: missingValues
            arguments:
              missingValues: [null, 13]
            mustBe: 0
        customProperties:
          - property: cvc
            value:
              default: 4.95
              added_in: '1.1.0'
          - property: unit
            value: EUR
      - name: weight
        logicalType: number
        logicalTypeOptions:
          maximum: 1000
          format: f32
        examples: [1.5, 20]
        customProperties:
          - property: cvc
            value:
              severity: warning
              tolerance: '0.5%'
          - property: unit
            value: kg
      - name: ratio
        logicalType: number
        customProperties:
          - property: cvc
            value:
              id: not a stable id
              optional: true
      - name: label code
        logicalType: string
        logicalTypeOptions:
          pattern: '[A-Z]{2}\d+'
          minLength: 3
          maxLength: 12
        unique: true
        customProperties:
          - property: cvc
            value:
              renamed_from: [label]
      - name: contact
        logicalType: string
        logicalTypeOptions:
          format: email
        classification: pii
        customProperties:
          - property: cvc
            value:
              forbidden_values: [a@example.com]
              tolerance: '2'
      - name: carrier
        logicalType: integer
        logicalTypeOptions:
          format: i16
        relationships:
          - type: foreignKey
            to: carriers.id
        customProperties:
          - property: cvc
            value:
              migrate: CAST(carrier_code AS SMALLINT)
      - name: route
        logicalType: integer
        logicalTypeOptions:
          format: i8
        deprecated: true
        customProperties:
          - property: cvc
            value:
              references: depot routes.id
              deprecated:
                since: '2026-03-01'
                replacement: carrier
      - name: booked
        logicalType: date
        logicalTypeOptions:
          minimum: '2020-01-01'
          format: dd.MM.yyyy
        customProperties:
          - property: timezone
            value: Europe/Oslo
      - name: left_at
        logicalType: timestamp
        logicalTypeOptions:
          exclusiveMinimum: '2020-01-01T00:00:00Z'
          defaultTimezone: Europe/Oslo
        required: true
      - name: scanned_at
        logicalType: timestamp
        deprecated: true
        customProperties:
          - property: cvc
            value:
              format: '%s'
          - property: timezone
            value: as shown by the scanner
      - name: slot
        logicalType: time
        logicalTypeOptions:
          maximum: '18:00:00'
      - name: transit
        logicalType: string
        physicalType: interval
        customProperties:
          - property: cvc
            value:
              maximum: '30d'
      - name: signed
        logicalType: boolean
        customProperties:
          - property: cvc
            value:
              default: false
              x-source: scanner
      - name: photo
        logicalType: string
        physicalType: binary
        logicalTypeOptions:
          maxLength: 4096
      - name: raw
        logicalType: object
        physicalType: any
      - name: items
        logicalType: array
        logicalTypeOptions:
          minItems: 1
          uniqueItems: true
        items:
          logicalType: object
          properties:
            - name: sku
              logicalType: string
              logicalTypeOptions:
                pattern: '^\w+$'
              required: true
      - name: notes
        logicalType: map
        map:
          key:
            logicalType: object
            physicalType: any
          value:
            logicalType: string
        customProperties:
          - property: cvc
            value:
              max_items: 5
      - name: counts
        logicalType: map
        map:
          key:
            logicalType: string
            logicalTypeOptions:
              maxLength: 3
          value:
            logicalType: integer
            logicalTypeOptions:
              format: i64
    quality:
      - type: library
        metric: rowCount
        mustBeBetween: [1, 100000]
      - type: library
        metric: duplicateValues
        arguments:
          properties: [carrier, left_at]
        mustBe: 0
      - name: light_or_paid
        description: Heavy parcels cost more
        type: sql
        query: 'SELECT COUNT(*) FROM {object} WHERE NOT (weight < 5 OR fee > 1)'
        mustBe: 0
        customProperties:
          - property: cvc
            value:
              each_row: true
              tolerance: '3'
      - name: few_unsigned
        type: sql
        query: 'SELECT count(*) FROM shipments WHERE NOT signed'
        mustBeLessOrEqualTo: 100
        severity: warning
      - name: mean_fee
        type: sql
        query: SELECT avg(fee) FROM shipments
        mustBeGreaterThan: 1
        customProperties:
          - property: cvc
            value:
              mustBeLessOrEqualTo: 50
              x-why: pricing
      - name: one_depot
        type: sql
        query: SELECT count(DISTINCT depot) FROM shipments
        mustBeBetween: [1, 3]
      - type: text
        description: 'Totals agree with the carriers'' invoices'
    customProperties:
      - property: cvc
        value:
          strict: true
          ordered: true
          late_arrival: Up to two days
          csv:
            delimiter: ';'
            decimal: ','
            encoding: windows-1252
            skip_rows: 1
            null_values: [NA, 'NULL']
          unique:
            - [route]
      - property: timezone
        value: UTC
slaProperties:
  - property: latency
    value: 90
    unit: min
    element: shipments.left_at
  - property: availability
    value: '99.9%'
customProperties:
  - property: cvc
    value:
      on_violation: quarantine
      compatibility:
        backward: true
        transitive: true
      versioning:
        policy: additive-only
        deprecation_notice: '30d'
      deprecated:
        since: '2026-06-01'
        replacement: consignments
        removal_version: '3.0.0'
        guidance: Move by autumn
      requires: '^2.1'
      metadata:
        cost_centre: '0071'
        reviewed: true
        links: [a, b]
      owner.x-pager: dispatch-on-call
      sla.x-contact: noc
      x-tier: gold
