contract:
  name: orders
  steps:
    - col_vals_not_null: {columns: customer}
    - col_vals_between: {columns: quantity, left: 1, right: 490}
    - col_vals_in_set: {columns: status, set: [new, paid, shipped, returned]}
    - col_vals_regex: {columns: customer, pattern: "^[A-Za-z']+, [A-Za-z]+$"}
  data_quality:
    rules:
      - {name: some_rows, rule: row_count, mustBeGreaterThan: 0}
      - {name: noted, rule: null_rate, column: note, mustBeLessThan: 0.1}
      - {name: one_each, rule: unique_check, column: id}
      - {name: priced, rule: mean, column: price, mustBeBetween: [1, 2000]}
