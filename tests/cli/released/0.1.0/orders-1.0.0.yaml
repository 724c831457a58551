contract_version: "1.0.0"
dataset: daily_orders
namespace: shop
owner: {team: storefront, email: storefront@example.com}
description: The orders that the kiosk took in one day.
schema:
  - name: order_id
    type: string
    nullable: false
    unique: true
    pattern: '^ORD-\d{4}$'
    description: The number on the receipt.
  - name: unit_price
    type: decimal(8,2)
    nullable: false
    minimum: 0
    unit: USD
    description: The price of one item, with tax.
  - name: quantity
    type: integer
    nullable: false
    exclusive_minimum: 0
    description: The number of items.
semantics:
  grain: one row per order
sla:
  row_count: {min: 5, max: 20}
on_violation: quarantine
