-- Orders joined to their customers, kept equal to the database as its rows change.

-- Debezium's key is a struct of the primary key. The quotes keep its spelling, so that a key made here has
-- the same bytes, and the same partition. The value is an envelope, with the new row under AFTER.
CREATE TABLE customers (k STRUCT<`id` INT> PRIMARY KEY, after STRUCT<name STRING>)
  WITH (kafka_topic='shop.public.customers', format='JSON', partitions=2);
CREATE TABLE orders (k STRUCT<`id` INT> PRIMARY KEY, after STRUCT<customer_id INT, total DECIMAL(9, 2), placed TIMESTAMP>)
  WITH (kafka_topic='shop.public.orders', format='JSON', partitions=2);

-- A delete comes as an envelope with no AFTER, and then a tombstone.
CREATE TABLE named_orders AS
  SELECT o.k AS k, c.after->name AS name, o.after->total AS total, o.after->placed AS placed
  FROM orders o JOIN customers c ON STRUCT(`id` := o.after->customer_id) = c.k
  WHERE c.after IS NOT NULL;

CREATE SOURCE CONNECTOR changes WITH (
  'connector.class' = 'io.debezium.connector.postgresql.PostgresConnector',
  'database.hostname' = '127.0.0.1', 'database.port' = '15432', 'database.dbname' = 'postgres',
  'database.user' = 'shop', 'database.password' = 'shop-password',
  'plugin.name' = 'pgoutput', 'topic.prefix' = 'shop', 'table.include.list' = 'public.customers,public.orders',
  'time.precision.mode' = 'connect' -- milliseconds, as TIMESTAMP reads them
);
