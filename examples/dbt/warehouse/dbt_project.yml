name: library

models:
  library:
    +materialized: table
