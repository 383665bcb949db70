-- A stream joined to a table: each record looks up the table's current row.

--@test: a table row that comes later does not rewrite an earlier result
--@expected.end: berths
CREATE TABLE docks (id INT PRIMARY KEY, pier STRING) WITH (kafka_topic='docks', value_format='JSON');
CREATE STREAM arrivals (dock INT KEY, boat STRING) WITH (kafka_topic='arrivals', value_format='JSON');
CREATE STREAM berths AS SELECT dock, boat, pier FROM arrivals LEFT JOIN docks ON dock = id;

INSERT INTO arrivals (rowtime, dock, boat) VALUES (10, 7, 'Tern');
INSERT INTO docks (rowtime, id, pier) VALUES (20, 7, 'north');
INSERT INTO arrivals (rowtime, dock, boat) VALUES (30, 7, 'Gull');
INSERT INTO docks (rowtime, id, pier) VALUES (40, 7, 'south');
INSERT INTO arrivals (rowtime, dock, boat) VALUES (50, 7, 'Skua');

ASSERT VALUES berths (rowtime, dock, boat, pier) VALUES (10, 7, 'Tern', NULL);
ASSERT VALUES berths (rowtime, dock, boat, pier) VALUES (30, 7, 'Gull', 'north');
ASSERT VALUES berths (rowtime, dock, boat, pier) VALUES (50, 7, 'Skua', 'south');

--@test: records that were there before the query are merged by timestamp, not table first
--@expected.end: berths
SET 'auto.offset.reset' = 'earliest';
CREATE TABLE docks (id INT PRIMARY KEY, pier STRING) WITH (kafka_topic='docks', value_format='JSON');
CREATE STREAM arrivals (dock INT KEY, boat STRING) WITH (kafka_topic='arrivals', value_format='JSON');
INSERT INTO docks (rowtime, id, pier) VALUES (2000, 7, 'north');
INSERT INTO arrivals (rowtime, dock, boat) VALUES (1000, 7, 'Tern');
INSERT INTO arrivals (rowtime, dock, boat) VALUES (3000, 7, 'Gull');

CREATE STREAM berths AS SELECT dock, boat, pier FROM arrivals LEFT JOIN docks ON dock = id;

ASSERT VALUES berths (boat, pier) VALUES ('Tern', NULL);
ASSERT VALUES berths (boat, pier) VALUES ('Gull', 'north');

--@test: a null join column is padded by LEFT JOIN and dropped by JOIN
--@expected.end: everyone, docked
CREATE TABLE docks (id INT PRIMARY KEY, pier STRING) WITH (kafka_topic='docks', value_format='JSON');
CREATE STREAM arrivals (boat STRING KEY, dock INT) WITH (kafka_topic='arrivals', value_format='JSON');
CREATE STREAM everyone AS SELECT dock, boat, pier FROM arrivals LEFT JOIN docks ON dock = id;
CREATE STREAM docked AS SELECT dock, boat, pier FROM arrivals JOIN docks ON dock = id;

INSERT INTO docks (rowtime, id, pier) VALUES (10, 7, 'north');
INSERT INTO arrivals (rowtime, boat, dock) VALUES (20, 'Tern', NULL);
ASSERT VALUES everyone (dock, boat, pier) VALUES (NULL, 'Tern', NULL);

INSERT INTO arrivals (rowtime, boat, dock) VALUES (30, 'Gull', 7);
ASSERT VALUES everyone (dock, boat, pier) VALUES (7, 'Gull', 'north');
ASSERT VALUES docked (dock, boat, pier) VALUES (7, 'Gull', 'north');

--@test: a deleted row is a miss from then on
--@expected.end: berths
CREATE TABLE docks (id INT PRIMARY KEY, pier STRING) WITH (kafka_topic='docks', value_format='JSON');
-- A bare null value is a tombstone.
CREATE STREAM closures (id INT KEY, nothing STRING) WITH (kafka_topic='docks', value_format='KAFKA');
CREATE STREAM arrivals (dock INT KEY, boat STRING) WITH (kafka_topic='arrivals', value_format='JSON');
CREATE STREAM berths AS SELECT dock, boat, pier FROM arrivals LEFT JOIN docks ON dock = id;

INSERT INTO docks (rowtime, id, pier) VALUES (10, 7, 'north');
INSERT INTO arrivals (rowtime, dock, boat) VALUES (20, 7, 'Tern');
INSERT INTO closures (rowtime, id) VALUES (30, 7);
INSERT INTO arrivals (rowtime, dock, boat) VALUES (40, 7, 'Gull');

ASSERT VALUES berths (boat, pier) VALUES ('Tern', 'north');
ASSERT VALUES berths (boat, pier) VALUES ('Gull', NULL);

--@test: the key holds the value joined on, even when it is named after the missing side
--@expected.end: strays
CREATE TABLE docks (id INT PRIMARY KEY, pier STRING) WITH (kafka_topic='docks', value_format='JSON');
CREATE STREAM arrivals (boat STRING KEY, label STRING) WITH (kafka_topic='arrivals', value_format='JSON');
CREATE STREAM strays AS SELECT id, AS_VALUE(id) AS found, boat FROM arrivals LEFT JOIN docks ON CAST(label AS INT) = id WHERE id IS NULL;

INSERT INTO docks (rowtime, id, pier) VALUES (10, 7, 'north');
INSERT INTO arrivals (rowtime, boat, label) VALUES (20, 'Tern', '7');
INSERT INTO arrivals (rowtime, boat, label) VALUES (30, 'Gull', '8');

ASSERT STREAM strays (id INT KEY, found INT, boat STRING);
ASSERT VALUES strays (id, found, boat) VALUES (8, NULL, 'Gull');

--@test: each side keeps its own ROWTIME
--@expected.end: ages
CREATE TABLE docks (id INT PRIMARY KEY, pier STRING) WITH (kafka_topic='docks', value_format='JSON');
CREATE STREAM arrivals (dock INT KEY, boat STRING) WITH (kafka_topic='arrivals', value_format='JSON');
CREATE STREAM ages AS SELECT dock, a.ROWTIME - d.ROWTIME AS age, d.ROWTIME FROM arrivals a JOIN docks d ON dock = id;

INSERT INTO docks (rowtime, id, pier) VALUES (100, 7, 'north');
INSERT INTO arrivals (rowtime, dock, boat) VALUES (130, 7, 'Tern');

ASSERT VALUES ages (rowtime, age, d_rowtime) VALUES (130, 30, 100);

--@test: a chain looks up a second table by a column of the first
--@expected.end: soundings
CREATE TABLE docks (id INT PRIMARY KEY, pier STRING) WITH (kafka_topic='docks', key_format='JSON', value_format='JSON');
CREATE TABLE piers (name STRING PRIMARY KEY, depth INT) WITH (kafka_topic='piers', format='AVRO');
CREATE STREAM arrivals (boat STRING KEY, dock INT) WITH (kafka_topic='arrivals', value_format='JSON');
CREATE STREAM soundings AS SELECT pier, boat, depth FROM arrivals JOIN docks ON dock = id LEFT JOIN piers ON pier = name;

INSERT INTO piers (rowtime, name, depth) VALUES (10, 'north', 12);
INSERT INTO docks (rowtime, id, pier) VALUES (20, 7, 'north');
INSERT INTO docks (rowtime, id, pier) VALUES (30, 8, 'east');
INSERT INTO arrivals (rowtime, boat, dock) VALUES (40, 'Skua', 9);
INSERT INTO arrivals (rowtime, boat, dock) VALUES (50, 'Tern', 7);
ASSERT VALUES soundings (pier, boat, depth) VALUES ('north', 'Tern', 12);

INSERT INTO arrivals (rowtime, boat, dock) VALUES (60, 'Gull', 8);
ASSERT VALUES soundings (pier, boat, depth) VALUES ('east', 'Gull', NULL);
