-- GROUP BY, windows and table functions.

--@test: the key follows GROUP BY, and a row with a null in it is skipped
--@expected.end: zones
CREATE STREAM rides (id INT KEY, city STRING, zone INT, km INT) WITH (kafka_topic='rides', format='JSON');
CREATE TABLE zones AS SELECT SUM(km) * 2 AS doubled, zone, UCASE(city) AS place FROM rides GROUP BY UCASE(city), zone;
ASSERT TABLE zones (place STRING PRIMARY KEY, zone INT PRIMARY KEY, doubled INT);

INSERT INTO rides VALUES (1, 'Oslo', NULL, 100);
INSERT INTO rides VALUES (2, 'Oslo', 1, 4);
INSERT INTO rides VALUES (3, 'oslo', 1, 5);

ASSERT VALUES zones VALUES ('OSLO', 1, 8);
ASSERT VALUES zones VALUES ('OSLO', 1, 18);

--@test: a table's row moves between groups, and HAVING withdraws an emptied one
--@expected.end: racks
CREATE TABLE bikes (id INT PRIMARY KEY, rack STRING, broken BOOLEAN) WITH (kafka_topic='bikes', value_format='JSON', partitions=1);
CREATE TABLE racks AS SELECT rack, COUNT(*) AS n FROM bikes WHERE NOT broken GROUP BY rack HAVING COUNT(*) > 0;

INSERT INTO bikes VALUES (1, 'park', false);
INSERT INTO bikes VALUES (1, 'quay', false);
INSERT INTO bikes VALUES (1, 'quay', true);

ASSERT VALUES racks VALUES ('park', 1);
ASSERT NULL VALUES racks (rack) KEY ('park');
ASSERT VALUES racks VALUES ('quay', 1);
ASSERT NULL VALUES racks (rack) KEY ('quay');

--@test: a hopping window counts a record in each window that holds it
--@expected.end: recent
CREATE STREAM rides (city STRING KEY, km INT) WITH (kafka_topic='rides', value_format='JSON');
CREATE TABLE recent AS SELECT city, WINDOWSTART AS began, WINDOWEND AS ended, SUM(km) AS km
  FROM rides WINDOW HOPPING (SIZE 10 SECONDS, ADVANCE BY 5 SECONDS) GROUP BY city;

INSERT INTO rides (rowtime, city, km) VALUES (4000, 'Oslo', 1);
INSERT INTO rides (rowtime, city, km) VALUES (6000, 'Oslo', 2);

ASSERT VALUES recent (began, ended, km) VALUES (0, 10000, 1);
ASSERT VALUES recent (began, ended, km) VALUES (0, 10000, 3);
ASSERT VALUES recent (began, ended, km) VALUES (5000, 15000, 2);

--@test: EMIT FINAL gives each window once, when a later record closes it
--@expected.end: closed
CREATE STREAM rides (city STRING KEY, km INT) WITH (kafka_topic='rides', value_format='JSON');
CREATE TABLE closed AS SELECT city, WINDOWSTART AS began, SUM(km) AS km
  FROM rides WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY city EMIT FINAL;

INSERT INTO rides (rowtime, city, km) VALUES (1000, 'Oslo', 1);
INSERT INTO rides (rowtime, city, km) VALUES (9000, 'Oslo', 2);
INSERT INTO rides (rowtime, city, km) VALUES (10000, 'Oslo', 4);
INSERT INTO rides (rowtime, city, km) VALUES (9500, 'Oslo', 8);
INSERT INTO rides (rowtime, city, km) VALUES (20000, 'Oslo', 16);

ASSERT VALUES closed (began, km) VALUES (0, 3);
ASSERT VALUES closed (began, km) VALUES (10000, 4);

--@test: a join can be grouped by a column of its table
--@expected.end: wear
CREATE TABLE bikes (id INT PRIMARY KEY, model STRING) WITH (kafka_topic='bikes', value_format='JSON');
CREATE STREAM rides (bike INT, km INT) WITH (kafka_topic='rides', value_format='JSON');
CREATE TABLE wear AS SELECT model, SUM(km) AS km FROM rides JOIN bikes ON bike = id GROUP BY model;

INSERT INTO bikes (rowtime, id, model) VALUES (10, 1, 'cargo');
INSERT INTO bikes (rowtime, id, model) VALUES (20, 2, 'cargo');
INSERT INTO rides (rowtime, bike, km) VALUES (30, 1, 3);
INSERT INTO rides (rowtime, bike, km) VALUES (40, 2, 4);

ASSERT VALUES wear VALUES ('cargo', 3);
ASSERT VALUES wear VALUES ('cargo', 7);

--@test: table functions are zipped, and a lambda's parameter hides a column
--@expected.end: legs
CREATE STREAM rides (id INT KEY, stops ARRAY<STRING>, waits ARRAY<INT>) WITH (kafka_topic='rides', value_format='JSON');
CREATE STREAM legs AS SELECT id, UCASE(EXPLODE(stops)) AS stop, EXPLODE(TRANSFORM(waits, id => id * 60)) AS wait FROM rides;

INSERT INTO rides VALUES (1, ARRAY['park', 'quay'], ARRAY[2]);

ASSERT VALUES legs VALUES (1, 'PARK', 120);
ASSERT VALUES legs VALUES (1, 'QUAY', NULL);
