contract_version: "1.0.0"
dataset: payments
namespace: billing
owner: {team: billing, email: billing@example.com}
description: Attempts to charge a customer, whether or not they succeeded.
schema:
  - name: payment_id
    type: int64
    classification: internal
    description: The payment, over all its attempts.
  - name: attempt
    type: int16
    minimum: 1
    classification: internal
    description: Counts from 1 within a payment.
  - name: payer_email
    type: string
    nullable: false
    format: email
    classification: pii
    description: Where the receipt goes.
  - name: amount_net_minor
    type: int64
    nullable: false
    minimum: 1
    unit: cents
    classification: confidential
    description: The amount without tax, in hundredths of the currency.
  - name: currency
    type: string
    nullable: false
    allowed_values: [EUR, NOK, USD]
    classification: public
    description: An ISO 4217 code.
  - name: status
    type: string
    nullable: false
    allowed_values: [paid, declined, refunded]
    classification: internal
    description: How the attempt ended.
  - name: created_at
    type: timestamp
    nullable: false
    timezone: UTC
    classification: internal
    description: When the attempt began.
  - name: paid_at
    type: timestamp
    optional: false
    timezone: UTC
    classification: internal
    description: When the money was taken. Null if it was declined.
semantics:
  grain: one row per attempt to collect a payment
  primary_key: [payment_id, attempt]
  late_arrival: A row may arrive up to two days late, and then joins the current day's file.
  timezone: UTC
quality_checks:
  - name: paid_after_created
    expr: paid_at >= created_at
  - name: declined_is_unpaid
    expr: (status = 'declined') = (paid_at IS NULL)
  - name: few_refunds
    query: SELECT avg(CASE WHEN status = 'refunded' THEN 1 ELSE 0 END) FROM payments
    maximum: 0.2
    severity: warning
  - The daily total agrees with the ledger.
sla:
  row_count: {min: 1}
  availability: 99.9%
versioning: {policy: additive-only, deprecation_notice: 90d}
