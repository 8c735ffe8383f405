"""Reads the SQL port with psycopg, SQLAlchemy and pandas, and prints what they see."""

import datetime
import decimal
import sys

import pandas
import psycopg
import sqlalchemy

url = sys.argv[1]
with psycopg.connect(url) as conn:
    for binary in (False, True):
        query = "SELECT amount, tags FROM orders WHERE id = ANY(%s) AND amount > %s AND day = %s AND 'x' = %s"
        values = ([1, 2], decimal.Decimal("10.499"), datetime.date(2026, 1, 2), "x")
        print("psycopg", binary, conn.execute(query, values, binary=binary).fetchall())
        with conn.cursor("named", binary=binary) as cursor:
            cursor.execute("SELECT n FROM raw.events WHERE n >= %s ORDER BY n", (10,))
            first = cursor.fetchmany(2)
            cursor.scroll(5)
            print("cursor", binary, first, sum(1 for _ in cursor))

engine = sqlalchemy.create_engine(url.replace("postgres:", "postgresql+psycopg:"))
inspector = sqlalchemy.inspect(engine)
print("tables", inspector.get_table_names(), inspector.get_view_names(), inspector.get_schema_names())
print("columns", [(c["name"], str(c["type"]), c["comment"]) for c in inspector.get_columns("orders")])
print("key", inspector.get_pk_constraint("orders")["constrained_columns"])
print("query", pandas.read_sql("SELECT sum(n) AS total FROM raw.events", engine)["total"][0])
with engine.connect().execution_options(stream_results=True) as streaming:
    print("chunks", [len(chunk) for chunk in pandas.read_sql("SELECT n FROM raw.events", streaming, chunksize=2000)])
print("table", pandas.read_sql_table("orders", engine).shape)
