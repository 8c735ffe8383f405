sources:
  - name: raw
    tables:
      - name: loans

models:
  - name: loans
    description: One row for each time that a book was borrowed.
    columns:
      - name: loan_id
        data_tests: [unique, not_null]
      - name: book_id
        data_tests:
          - relationships:
              arguments: {to: ref('books'), field: book_id}
