# A starter contract, inferred from 6 rows in 1 file.
# Its rules held for that data: keep those that you mean to promise. Comments say what else was seen.
# `cvc lint --publish` lists what consumers will still need to know.
contract_version: 0.1.0
dataset: payments
# owner: {team: ..., person: ..., email: ...}
# description: ...
schema:
  - name: payment_id
    type: int64
    nullable: false
    # Seen: 501 to 505.
  - name: attempt
    type: int64
    nullable: false
    # Seen: 1 to 2.
  - name: payer_email
    type: string
    nullable: false
    classification: pii  # likely personal data, so none of its values are shown
  - name: amount_net_minor
    type: int64
    nullable: false
    # Seen: 750 to 45000.
  - name: currency
    type: string
    nullable: false
    # Seen: 3 to 3 characters.
  - name: status
    type: string
    nullable: false
    # Seen: 4 to 8 characters.
  - name: created_at
    type: timestamp
    nullable: false
    # Seen: 2026-03-02T08:14:05Z to 2026-03-02T21:55:00Z.
  - name: paid_at
    type: timestamp
    nullable: true  # null in 1 of 6 rows
    # Seen: 2026-03-02T08:14:09Z to 2026-03-02T21:55:04Z.
# semantics:
#   primary_key: [...]
#   grain: one row per ...
