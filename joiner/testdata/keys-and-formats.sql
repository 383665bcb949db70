-- What the bytes of keys and values mean. A second stream on a topic plays the program that writes it.

--@test: a table ignores records without a key, even if the value has the id
--@expected.end: named, roll
CREATE STREAM importer (id STRING, name STRING) WITH (kafka_topic='members', value_format='JSON');
CREATE TABLE members (id STRING PRIMARY KEY, name STRING) WITH (kafka_topic='members', value_format='JSON');
CREATE STREAM loans (member STRING KEY, book STRING) WITH (kafka_topic='loans', value_format='JSON');
CREATE STREAM named AS SELECT member, book, name FROM loans LEFT JOIN members ON member = id;
CREATE TABLE roll AS SELECT * FROM members;

INSERT INTO importer (rowtime, id, name) VALUES (10, 'm1', 'Ada');
INSERT INTO loans (rowtime, member, book) VALUES (20, 'm1', 'Emma');
INSERT INTO members (rowtime, id, name) VALUES (30, 'm2', 'Bo');

ASSERT VALUES named VALUES ('m1', 'Emma', NULL);
ASSERT VALUES roll VALUES ('m2', 'Bo');

--@test: KAFKA keys are taken byte for byte
--@expected.end: named, headcount
CREATE TABLE members (id STRING PRIMARY KEY, name STRING) WITH (kafka_topic='members', value_format='JSON', partitions=1);
CREATE STREAM loans (member STRING KEY, book STRING) WITH (kafka_topic='loans', value_format='JSON', partitions=1);
CREATE STREAM named AS SELECT member, book, name FROM loans LEFT JOIN members ON member = id;
CREATE TABLE headcount AS SELECT 1 AS k, COUNT(*) AS n FROM members GROUP BY 1;

INSERT INTO members (rowtime, id, name) VALUES (10, 'Struct{id=m1}', 'Ada');
INSERT INTO members (rowtime, id, name) VALUES (20, '{"id":"m1"}', 'Bo');
INSERT INTO members (rowtime, id, name) VALUES (30, '"m1"', 'Cai');
INSERT INTO loans (rowtime, member, book) VALUES (40, 'm1', 'Emma');

ASSERT VALUES named VALUES ('m1', 'Emma', NULL);
ASSERT VALUES headcount VALUES (1, 1);
ASSERT VALUES headcount VALUES (1, 2);
ASSERT VALUES headcount VALUES (1, 3);

--@test: an Avro key joins only when it is declared as Avro
--@expected.end: found, missed
CREATE TABLE members (id STRING PRIMARY KEY, name STRING) WITH (kafka_topic='members', key_format='AVRO', value_format='JSON');
CREATE TABLE misread (id STRING PRIMARY KEY, name STRING) WITH (kafka_topic='members', key_format='KAFKA', value_format='JSON');
CREATE STREAM loans (member STRING KEY, book STRING) WITH (kafka_topic='loans', value_format='JSON');
CREATE STREAM found AS SELECT member, book, name FROM loans LEFT JOIN members ON member = id;
CREATE STREAM missed AS SELECT member, book, name FROM loans LEFT JOIN misread ON member = id;

INSERT INTO members (rowtime, id, name) VALUES (10, 'm1', 'Ada');
INSERT INTO loans (rowtime, member, book) VALUES (20, 'm1', 'Emma');

ASSERT VALUES found VALUES ('m1', 'Emma', 'Ada');
ASSERT VALUES missed VALUES ('m1', 'Emma', NULL);

--@test: values that are not Avro are skipped, and the query goes on
--@expected.end: books
CREATE STREAM loans (member STRING KEY, book STRING) WITH (kafka_topic='loans', value_format='AVRO');
CREATE STREAM raw (member STRING KEY, content BYTES) WITH (kafka_topic='loans', value_format='KAFKA');
CREATE STREAM books AS SELECT * FROM loans;

INSERT INTO loans VALUES ('m1', 'Emma');
INSERT INTO raw VALUES ('m1', TO_BYTES('{"book":"Kim"}', 'utf8'));
INSERT INTO raw VALUES ('m1', TO_BYTES('064B696D', 'hex'));
INSERT INTO loans VALUES ('m1', 'Nana');

ASSERT VALUES books VALUES ('m1', 'Emma');
ASSERT VALUES books VALUES ('m1', 'Nana');

--@test: inferred names are upper case, and a quoted alias brings the old case back
--@expected.end: loud, kept
CREATE STREAM importer (`firstName` STRING) WITH (kafka_topic='people', value_format='AVRO');
CREATE STREAM people WITH (kafka_topic='people', value_format='AVRO');
CREATE STREAM loud AS SELECT firstName FROM people;
CREATE STREAM kept AS SELECT firstName AS `firstName` FROM people;
ASSERT STREAM loud (FIRSTNAME STRING);
ASSERT STREAM kept (`firstName` STRING);

INSERT INTO importer VALUES ('Ada');

ASSERT VALUES loud VALUES ('Ada');
ASSERT VALUES kept VALUES ('Ada');

--@test: a key that is a record stays a STRUCT, and is joined as one
--@expected.end: named
CREATE STREAM capture (k STRUCT<`id` INT> KEY, `id` INT, `name` STRING) WITH (kafka_topic='members', format='AVRO');
CREATE TABLE members WITH (kafka_topic='members', format='AVRO');
ASSERT TABLE members (rowkey STRUCT<id INT> PRIMARY KEY, id INT, name STRING);
CREATE STREAM loans (book STRING, member INT) WITH (kafka_topic='loans', key_format='AVRO', value_format='JSON');
CREATE STREAM named AS SELECT m.rowkey, book, name FROM loans JOIN members m ON STRUCT(id := member) = m.rowkey;

INSERT INTO capture (rowtime, k, `id`, `name`) VALUES (10, STRUCT(`id` := 7), 7, 'Ada');
INSERT INTO loans (rowtime, book, member) VALUES (20, 'Emma', 7);

ASSERT VALUES named VALUES (STRUCT(id := 7), 'Emma', 'Ada');

--@test: a field of a STRUCT key is not the primary key
--@expected.error: KsqlException
--@expected.message: must be its primary key
CREATE TABLE members (k STRUCT<id INT> PRIMARY KEY, name STRING) WITH (kafka_topic='members', format='AVRO');
CREATE STREAM loans (book STRING, member INT) WITH (kafka_topic='loans', value_format='JSON');
CREATE STREAM named AS SELECT * FROM loans JOIN members ON member = k->id;

--@test: a chain of joins names the source whose partition count is the odd one
--@expected.error: KsqlException
--@expected.message: TIERS has 2, against 4
CREATE STREAM loans (member STRING KEY, book STRING) WITH (kafka_topic='loans', value_format='JSON', partitions=4);
CREATE TABLE members (id STRING PRIMARY KEY, name STRING) WITH (kafka_topic='members', value_format='JSON', partitions=4);
CREATE TABLE tiers (id STRING PRIMARY KEY, tier STRING) WITH (kafka_topic='tiers', value_format='JSON', partitions=2);
CREATE STREAM named AS SELECT * FROM loans LEFT JOIN members m ON member = m.id LEFT JOIN tiers t ON member = t.id;

--@test: a decimal of another scale is converted if it fits, and skipped if not
--@expected.end: ledger
CREATE STREAM till (fine DECIMAL(7, 3)) WITH (kafka_topic='fines', value_format='AVRO', partitions=1);
CREATE STREAM fines (fine DECIMAL(4, 2)) WITH (kafka_topic='fines', value_format='AVRO');
CREATE STREAM ledger AS SELECT * FROM fines;

INSERT INTO till VALUES (1.500);
INSERT INTO till VALUES (4321.987);
INSERT INTO till VALUES (2.250);

ASSERT VALUES ledger VALUES (1.50);
ASSERT VALUES ledger VALUES (2.25);

--@test: PARTITION BY cannot give a deletion its new key
--@expected.end: by_barcode, by_upper_id
CREATE STREAM cards (id STRING KEY, barcode STRING) WITH (kafka_topic='cards', value_format='JSON', partitions=1);
CREATE STREAM lost_cards (id STRING KEY, nothing STRING) WITH (kafka_topic='cards', value_format='KAFKA');
CREATE STREAM by_barcode AS SELECT * FROM cards PARTITION BY barcode;
CREATE STREAM by_upper_id AS SELECT UCASE(id) AS id, barcode FROM cards PARTITION BY UCASE(id);

INSERT INTO cards VALUES ('m1', 'x9');
INSERT INTO lost_cards (id) VALUES ('m1');

ASSERT VALUES by_barcode (barcode, id) VALUES ('x9', 'm1');
ASSERT NULL VALUES by_barcode (barcode) KEY (NULL);
ASSERT VALUES by_upper_id (id, barcode) VALUES ('M1', 'x9');
ASSERT NULL VALUES by_upper_id (id) KEY ('M1');

--@test: a timestamp column gives the time on the way in and on the way out
--@expected.end: reminders
CREATE STREAM loans (member STRING KEY, day_lent STRING, due TIMESTAMP)
  WITH (kafka_topic='loans', value_format='JSON', timestamp='day_lent', timestamp_format='dd.MM.yyyy');
CREATE STREAM reminders WITH (timestamp='due') AS SELECT due, member, ROWTIME AS lent FROM loans WHERE ROWTIME >= '1970-01-02';

INSERT INTO loans VALUES ('m1', '01.01.1970', '1970-01-01T00:00:01');
INSERT INTO loans VALUES ('m1', '03.01.1970', '1970-01-04');

ASSERT VALUES reminders (rowtime, lent) VALUES (259200000, 172800000);

--@test: a new key of several columns is written even if all are null, but a missing key stays missing
--@expected.end: made, copied
CREATE STREAM loans (shelf INT KEY, slot INT KEY, book STRING, copy_no INT) WITH (kafka_topic='loans', format='JSON');
CREATE STREAM by_book AS SELECT * FROM loans PARTITION BY book, copy_no;
CREATE STREAM same_key AS SELECT * FROM loans;
CREATE STREAM made (k STRING KEY, v STRING) WITH (kafka_topic='BY_BOOK', format='KAFKA');
CREATE STREAM copied (k STRING KEY, v STRING) WITH (kafka_topic='SAME_KEY', format='KAFKA');
CREATE STREAM keyless (book STRING) WITH (kafka_topic='loans', value_format='JSON');

INSERT INTO keyless VALUES (NULL);

ASSERT VALUES made (k) VALUES ('{"BOOK":null,"COPY_NO":null}');
ASSERT VALUES copied (k) VALUES (NULL);
