contract_version: "1.0.0"
dataset: stock
schema:
  - {name: sku, type: string, nullable: false, unique: true}
  - {name: on_hand, type: integer, minimum: 0}
