id: clean
on_error: skip
steps:
  - {id: read, type: extract, source: "${SOURCE}"}
  - id: clean
    type: transform
    input: read
    columns:
      - {name: id, type: int, "null": false}
      - {name: quantity, type: int, "null": false, min_value: 1, max_value: 1000}
      - {name: store, type: int, "null": false}
      - {name: price, type: float, "null": false, min_value: 0}
      - {name: weight, type: float, "null": false, min_value: 0}
      - {name: ordered, type: date, "null": false}
      - {name: shipped, type: datetime, "null": false}
      - {name: status, "null": false, allowed_values: [new, paid, shipped, returned]}
      - {name: region, "null": false, allowed_values: [north, south, east, west, central]}
      - {name: gift, type: boolean, "null": false}
      - {name: customer, "null": false}
      - {name: note}
  - {id: save, type: load, input: clean, target: "${FOLDER}/good.csv"}
