title: One
analyses:
  one:
    kind: missing
    data: {file: one.csv, count: n}
    outcome: {column: cured}
    h: []
    curves: false
