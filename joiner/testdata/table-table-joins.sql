-- Two tables joined by primary key or by foreign key. A stream with a bare value writes the tombstones.

--@test: a FULL join follows both sides, and is deleted when both are gone
--@expected.end: survey
CREATE TABLE plots (id INT PRIMARY KEY, crop STRING) WITH (kafka_topic='plots', value_format='JSON');
CREATE TABLE soils (id INT PRIMARY KEY, soil STRING) WITH (kafka_topic='soils', value_format='JSON');
CREATE STREAM drop_plot (id INT KEY, nothing STRING) WITH (kafka_topic='plots', value_format='KAFKA');
CREATE STREAM drop_soil (id INT KEY, nothing STRING) WITH (kafka_topic='soils', value_format='KAFKA');
CREATE TABLE survey AS SELECT ROWKEY AS id, crop, soil FROM plots p FULL JOIN soils s ON p.id = s.id;

INSERT INTO soils (rowtime, id, soil) VALUES (10, 1, 'clay');
INSERT INTO plots (rowtime, id, crop) VALUES (20, 1, 'kale');
INSERT INTO drop_soil (rowtime, id) VALUES (30, 1);
INSERT INTO drop_plot (rowtime, id) VALUES (40, 1);

ASSERT VALUES survey VALUES (1, NULL, 'clay');
ASSERT VALUES survey VALUES (1, 'kale', 'clay');
ASSERT VALUES survey VALUES (1, 'kale', NULL);
ASSERT NULL VALUES survey (id) KEY (1);

--@test: a foreign key that becomes null withdraws the match
--@expected.end: all_plots, let_plots
CREATE TABLE growers (id INT PRIMARY KEY, name STRING) WITH (kafka_topic='growers', value_format='JSON');
CREATE TABLE plots (plot STRING PRIMARY KEY, grower INT) WITH (kafka_topic='plots', value_format='JSON');
CREATE TABLE all_plots AS SELECT plot, name FROM plots LEFT JOIN growers ON grower = id;
CREATE TABLE let_plots AS SELECT plot, name FROM plots JOIN growers ON grower = id;

INSERT INTO growers (rowtime, id, name) VALUES (10, 1, 'Ines');
INSERT INTO plots (rowtime, plot, grower) VALUES (20, 'a', 1);
INSERT INTO plots (rowtime, plot, grower) VALUES (30, 'a', NULL);
INSERT INTO plots (rowtime, plot, grower) VALUES (40, 'a', 1);

ASSERT VALUES all_plots VALUES ('a', 'Ines');
ASSERT VALUES all_plots VALUES ('a', NULL);
ASSERT VALUES all_plots VALUES ('a', 'Ines');
ASSERT VALUES let_plots VALUES ('a', 'Ines');
ASSERT NULL VALUES let_plots (plot) KEY ('a');
ASSERT VALUES let_plots VALUES ('a', 'Ines');

--@test: a changed foreign key stops following its old row, whatever the partition counts and key formats
--@expected.end: tenants
CREATE TABLE growers (id INT PRIMARY KEY, name STRING) WITH (kafka_topic='growers', format='AVRO', partitions=3);
CREATE TABLE plots (field INT PRIMARY KEY, bed INT PRIMARY KEY, grower INT) WITH (kafka_topic='plots', format='JSON', partitions=2);
CREATE TABLE tenants AS SELECT name, bed, field FROM plots JOIN growers ON grower = id;
ASSERT TABLE tenants (field INT PRIMARY KEY, bed INT PRIMARY KEY, name STRING);

INSERT INTO growers (rowtime, id, name) VALUES (10, 1, 'Ines');
INSERT INTO growers (rowtime, id, name) VALUES (20, 2, 'Joao');
INSERT INTO plots (rowtime, field, bed, grower) VALUES (30, 5, 6, 1);
INSERT INTO plots (rowtime, field, bed, grower) VALUES (40, 5, 6, 2);
INSERT INTO growers (rowtime, id, name) VALUES (50, 1, 'Ines M');
INSERT INTO growers (rowtime, id, name) VALUES (60, 2, 'Joao P');

ASSERT VALUES tenants VALUES (5, 6, 'Ines');
ASSERT VALUES tenants VALUES (5, 6, 'Joao');
ASSERT VALUES tenants VALUES (5, 6, 'Joao P');

--@test: WHERE after a foreign-key join withdraws a row that stops passing
--@expected.end: unpaid
CREATE TABLE growers (id INT PRIMARY KEY, paid BOOLEAN) WITH (kafka_topic='growers', value_format='JSON');
CREATE TABLE plots (plot STRING PRIMARY KEY, grower INT) WITH (kafka_topic='plots', value_format='JSON');
CREATE TABLE unpaid AS SELECT plot, grower FROM plots JOIN growers ON grower = id WHERE NOT paid;

INSERT INTO growers (rowtime, id, paid) VALUES (10, 1, false);
INSERT INTO growers (rowtime, id, paid) VALUES (20, 2, true);
INSERT INTO plots (rowtime, plot, grower) VALUES (30, 'a', 1);
INSERT INTO plots (rowtime, plot, grower) VALUES (40, 'a', 2);

ASSERT VALUES unpaid VALUES ('a', 1);
ASSERT NULL VALUES unpaid (plot) KEY ('a');

--@test: a foreign-key join may be followed by a join on the left table's key
--@expected.end: survey
CREATE TABLE growers (id INT PRIMARY KEY, name STRING) WITH (kafka_topic='growers', value_format='JSON');
CREATE TABLE plots (plot STRING PRIMARY KEY, grower INT) WITH (kafka_topic='plots', value_format='JSON');
CREATE TABLE soils (plot STRING PRIMARY KEY, soil STRING) WITH (kafka_topic='soils', value_format='JSON');
CREATE TABLE survey AS SELECT s.plot, name, soil FROM plots p JOIN growers ON grower = id LEFT JOIN soils s ON p.plot = s.plot;

INSERT INTO growers (rowtime, id, name) VALUES (10, 1, 'Ines');
INSERT INTO plots (rowtime, plot, grower) VALUES (20, 'a', 1);
INSERT INTO soils (rowtime, plot, soil) VALUES (30, 'a', 'loam');

ASSERT VALUES survey (s_plot, name, soil) VALUES ('a', 'Ines', NULL);
ASSERT VALUES survey (s_plot, name, soil) VALUES ('a', 'Ines', 'loam');
