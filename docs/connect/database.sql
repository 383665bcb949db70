-- The shop's tables, in PostgreSQL.
CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE orders (id serial PRIMARY KEY, customer_id int, total numeric(9, 2), placed timestamp(3) DEFAULT now());
CREATE TABLE payments (id serial PRIMARY KEY, customer_id int, cents int, exported boolean DEFAULT false);

INSERT INTO customers VALUES (1, 'Ana'), (2, 'Ben'), (3, '지우');

-- One moment in the shop: an order with its payment, and now and then a customer who changes.
CREATE PROCEDURE shop() LANGUAGE sql AS $$
  WITH placed AS (INSERT INTO orders (customer_id, total) VALUES (1 + floor(random() * 3), random() * 100) RETURNING *)
  INSERT INTO payments (customer_id, cents) SELECT customer_id, total * 100 FROM placed;
  UPDATE customers SET name = CASE WHEN name = upper(name) THEN initcap(name) ELSE upper(name) END WHERE id = 1 AND random() < 0.2;
$$;
