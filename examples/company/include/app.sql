-- The shop's database, to try the example with. It runs on SQLite, PostgreSQL and MariaDB.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT, password_hash TEXT, updated_at TIMESTAMP);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, product TEXT, quantity INTEGER, price DECIMAL(8,2), updated_at TIMESTAMP);
INSERT INTO customers VALUES
  (1, 'North Pond', 'north@example.com', 'x', '2026-01-01 09:00:00'),
  (2, 'Reeds & Rushes', 'reeds@example.com', 'y', '2026-01-01 10:00:00');
INSERT INTO orders VALUES
  (1, 1, 'seed', 10, 4.00, '2026-01-02 09:00:00'),
  (2, 2, 'feeder', 1, 19.50, '2026-01-02 11:00:00'),
  (3, 2, 'seed', 2, 4.00, '2026-01-02 15:00:00');
