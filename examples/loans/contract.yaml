metadata: {name: loans, version: 1.0.0}
json_schema:
  type: object
  required: [ref, days]
  properties:
    ref: {type: integer, minimum: 1}
    reader: {type: string}
    days: {type: integer, maximum: 28}
data_quality:
  rules:
    - {name: some_rows, rule: row_count, mustNotBe: 0}
    - {name: named, rule: null_rate, column: reader, mustBeLessThan: 0.25, severity: warning}
