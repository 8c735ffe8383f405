tasks:
  make: {sql: CREATE TABLE made AS SELECT 42, conn_id: own}
