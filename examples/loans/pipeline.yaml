# phaser run examples/loans/pipeline.yaml
id: loans
steps:
  - id: read
    type: extract
    source: {type: file, path: loans.csv}

  - id: tidy
    type: transform
    input: read
    operations:
      - rename: {who: reader}
      - filter: "ref <> 'void'"

  - id: save
    type: load
    input: tidy
    target: {type: file, path: "${OUT:-work}/loans.json", format: json}
    contract:
      ref: {type: file, path: contract.yaml}
      on_error: quarantine
      dlq: {target: {type: file, path: "${OUT:-work}/rejects.jsonl"}}
    quality_checks:
      - {type: row_count, min: "${FEWEST:-3}"}
      - {type: uniqueness, fields: [ref]}
