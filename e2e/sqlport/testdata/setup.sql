CREATE SCHEMA raw;
CREATE TABLE orders (id INTEGER PRIMARY KEY, amount DECIMAL(9,2) NOT NULL, tags VARCHAR[], placed TIMESTAMPTZ, day DATE);
INSERT INTO orders VALUES (1, 10.50, ['a b', NULL], '2026-01-02 03:04:05.5+00', '2026-01-02'), (2, -0.07, [], NULL, NULL);
COMMENT ON TABLE orders IS 'What was sold';
COMMENT ON COLUMN orders.amount IS 'In euros';
CREATE TABLE raw.events AS SELECT range AS n FROM range(5000);
CREATE VIEW outside AS FROM 'private.csv';
