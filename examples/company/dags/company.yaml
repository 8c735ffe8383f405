description: Brings the shop's database, the help desk and the suppliers' files together, and mails a report.
schedule: "0 6 * * *"
tasks:
  app:
    extract:
      customers: {exclude_columns: password_hash}
      orders:
        checks: {columns: {quantity: {min: 1}}}
    from_conn_id: app
    output_schema: raw
    cursor: updated_at
    deletes: delete

  tickets:
    http: /tickets
    http_conn_id: helpdesk
    query: {updated_since: "{{ high_water('updated_at', '2000-01-01T00:00:00Z') }}"}
    records: tickets
    paginate: next
    flatten: true
    columns: {id: BIGINT, requester_email: VARCHAR, status: VARCHAR, updated_at: TIMESTAMPTZ}
    output_table: raw.tickets
    if_exists: merge
    key: id

  costs:
    load: include/costs/*.csv
    only: new
    output_table: raw.costs

  customers:
    description: Each customer's sales, margin and open tickets.
    transform: |
      WITH latest_costs AS (SELECT product, arg_max(cost, since) AS cost FROM {{ ref('costs') }} GROUP BY product)
      SELECT c.name,
             sum(o.quantity * o.price)::DECIMAL(12,2) AS sales,
             sum(o.quantity * (o.price - k.cost))::DECIMAL(12,2) AS margin,
             (SELECT count(*) FROM {{ ref('tickets') }} t WHERE t.requester_email = c.email AND t.status = 'open') AS open_tickets
      FROM {{ ref('app').customers }} c
      JOIN {{ ref('app').orders }} o ON o.customer_id = c.id
      LEFT JOIN latest_costs k USING (product)
      GROUP BY c.id, c.name, c.email
    output_table: reports.customers
    checks: {columns: {margin: {not_null: true}}}

  workbook:
    export: "{{ ref('customers') }}"
    to: out/customers.xlsx

  report:
    mail: sales@example.com
    subject: "Customers on {{ ds }}"
    body: These are our ten best customers. The workbook has them all.
    table: SELECT * FROM {{ ref('customers') }} ORDER BY sales DESC LIMIT 10
    attach: "{{ ref('workbook') }}"
