description: Loads a library's loans, builds a dbt project on them, and exports the result.

tasks:
  loans:
    load: include/loans.csv
    output_table: raw.loans

  warehouse:
    dbt: warehouse
    vars: {today: "{{ ds }}"}

  report:
    export: "{{ ref('warehouse.popular_books') }}"
    to: out/popular_books.csv
