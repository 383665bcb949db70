-- CREATE OR REPLACE, ALTER and INSERT INTO … SELECT.

--@test: a replaced aggregate keeps its totals
--@expected.end: totals
CREATE STREAM sales (shop INT KEY, units INT) WITH (kafka_topic='sales', value_format='JSON');
CREATE TABLE totals AS SELECT shop, SUM(units) AS units FROM sales GROUP BY shop;
INSERT INTO sales VALUES (1, 5);
ASSERT VALUES totals VALUES (1, 5);

CREATE OR REPLACE TABLE totals AS SELECT s.shop, SUM(s.units) AS units, SUM(s.units) * 10 AS points FROM sales s WHERE units > 0 GROUP BY shop;
INSERT INTO sales VALUES (1, -3);
INSERT INTO sales VALUES (1, 2);
ASSERT VALUES totals VALUES (1, 7, 70);

--@test: a condition added to a table withdraws an earlier row that passes it
--@expected.end: stocked
CREATE TABLE shelves (id INT PRIMARY KEY, units INT) WITH (kafka_topic='shelves', value_format='JSON');
CREATE TABLE stocked AS SELECT * FROM shelves;
INSERT INTO shelves VALUES (1, 4);
ASSERT VALUES stocked VALUES (1, 4);

ALTER TABLE shelves ADD COLUMN aisle STRING;
CREATE OR REPLACE TABLE stocked AS SELECT * FROM shelves WHERE units > 0;
INSERT INTO shelves VALUES (1, 0, 'tea');
INSERT INTO shelves VALUES (1, 9, 'tea');
ASSERT NULL VALUES stocked (id) KEY (1);
ASSERT VALUES stocked VALUES (1, 9, 'tea');

--@test: INSERT INTO writes in the target's format, and widens decimals
--@expected.end: sales
CREATE STREAM web (id INT KEY, price DECIMAL(4, 1)) WITH (kafka_topic='web', value_format='DELIMITED');
CREATE STREAM sales (id INT KEY, price DECIMAL(9, 2), fee DECIMAL(3, 2)) WITH (kafka_topic='sales', format='AVRO');
INSERT INTO sales SELECT id, price, 1 AS fee FROM web;

INSERT INTO web VALUES (1, 12.5);

ASSERT VALUES sales VALUES (1, 12.50, 1.00);
