connections:
  service: http://me:hunter2-password@example.com:81?a=b
  own: {conn_type: duckdb, host: own.duckdb}
