apiVersion: v3.2.0
kind: DataContract
id: daily_orders
name: daily_orders
version: '1.0.0'
status: active
domain: shop
description:
  purpose: The orders that the kiosk took in one day.
team:
  name: storefront
  members:
    - username: storefront@example.com
      role: owner
schema:
  - name: daily_orders
    logicalType: object
    physicalType: table
    dataGranularityDescription: one row per order
    properties:
      - name: order_id
        logicalType: string
        logicalTypeOptions:
          pattern: '^ORD-\d{4}$'
        required: true
        unique: true
        description: The number on the receipt.
      - name: unit_price
        logicalType: number
        physicalType: 'decimal(8,2)'
        logicalTypeOptions:
          minimum: 0
        required: true
        description: 'The price of one item, with tax.'
        customProperties:
          - property: unit
            value: USD
      - name: quantity
        logicalType: integer
        logicalTypeOptions:
          exclusiveMinimum: 0
          format: i64
        required: true
        description: The number of items.
    quality:
      - type: library
        metric: rowCount
        mustBeBetween: [5, 20]
customProperties:
  - property: cvc
    value:
      on_violation: quarantine
