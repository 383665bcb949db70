-- Two streams joined within a span of time.

--@test: both bounds are inclusive, and a match carries the later time
--@expected.end: noted
CREATE STREAM calls (line INT KEY, caller STRING) WITH (kafka_topic='calls', value_format='JSON');
CREATE STREAM notes (line INT KEY, note STRING) WITH (kafka_topic='notes', value_format='JSON');
CREATE STREAM noted AS SELECT c.line, note FROM calls c JOIN notes n WITHIN (1 SECOND, 3 SECONDS) ON c.line = n.line;

INSERT INTO notes (rowtime, line, note) VALUES (8999, 1, 'too early');
INSERT INTO notes (rowtime, line, note) VALUES (9000, 1, 'first');
INSERT INTO calls (rowtime, line, caller) VALUES (10000, 1, 'Oda');
INSERT INTO notes (rowtime, line, note) VALUES (13001, 1, 'too late');
INSERT INTO notes (rowtime, line, note) VALUES (13000, 1, 'last');

ASSERT VALUES noted (rowtime, c_line, note) VALUES (10000, 1, 'first');
ASSERT VALUES noted (rowtime, c_line, note) VALUES (13000, 1, 'last');

--@test: without GRACE PERIOD a padded row comes at once, and the match after it
--@expected.end: eager, patient
CREATE STREAM calls (line INT KEY, caller STRING) WITH (kafka_topic='calls', value_format='JSON');
CREATE STREAM notes (line INT KEY, note STRING) WITH (kafka_topic='notes', value_format='JSON');
CREATE STREAM eager AS SELECT c.line, caller, note FROM calls c LEFT JOIN notes n WITHIN 10 SECONDS ON c.line = n.line;
CREATE STREAM patient AS SELECT c.line, caller, note FROM calls c LEFT JOIN notes n WITHIN 10 SECONDS GRACE PERIOD 2 SECONDS ON c.line = n.line;

INSERT INTO calls (rowtime, line, caller) VALUES (1000, 1, 'Oda');
INSERT INTO notes (rowtime, line, note) VALUES (4000, 1, 'rang back');

ASSERT VALUES eager (caller, note) VALUES ('Oda', NULL);
ASSERT VALUES eager (caller, note) VALUES ('Oda', 'rang back');
ASSERT VALUES patient (caller, note) VALUES ('Oda', 'rang back');

--@test: with GRACE PERIOD a padded row waits until any key of its partition moves time on
--@expected.end: noted
CREATE STREAM calls (line INT KEY, caller STRING) WITH (kafka_topic='calls', value_format='JSON', partitions=1);
CREATE STREAM notes (line INT KEY, note STRING) WITH (kafka_topic='notes', value_format='JSON', partitions=1);
CREATE STREAM noted AS SELECT c.line, caller, note FROM calls c LEFT JOIN notes n WITHIN 10 SECONDS GRACE PERIOD 2 SECONDS ON c.line = n.line;

INSERT INTO calls (rowtime, line, caller) VALUES (1000, 1, 'Oda');
INSERT INTO calls (rowtime, line, caller) VALUES (12000, 2, 'Per');
-- This match comes out first, so nothing has been released yet.
INSERT INTO calls (rowtime, line, caller) VALUES (12000, 9, 'Siv');
INSERT INTO notes (rowtime, line, note) VALUES (12000, 9, 'seen');
ASSERT VALUES noted (caller, note) VALUES ('Siv', 'seen');

INSERT INTO calls (rowtime, line, caller) VALUES (100000, 3, 'Rut');
ASSERT VALUES noted (rowtime, caller, note) VALUES (1000, 'Oda', NULL);
ASSERT VALUES noted (rowtime, caller, note) VALUES (12000, 'Per', NULL);

-- A call whose window has long closed is padded at once, and is gone when its note comes.
INSERT INTO calls (rowtime, line, caller) VALUES (2000, 4, 'Tor');
INSERT INTO notes (rowtime, line, note) VALUES (2000, 4, 'unseen');
INSERT INTO notes (rowtime, line, note) VALUES (100000, 3, 'seen');
ASSERT VALUES noted (caller, note) VALUES ('Tor', NULL);
ASSERT VALUES noted (caller, note) VALUES ('Rut', 'seen');

--@test: a FULL join is keyed by ROWKEY, and pads either side
--@expected.end: all_of_it
CREATE STREAM calls (line INT KEY, caller STRING) WITH (kafka_topic='calls', value_format='JSON');
CREATE STREAM notes (line INT, note STRING) WITH (kafka_topic='notes', value_format='JSON');
CREATE STREAM all_of_it AS SELECT * FROM calls c FULL JOIN notes n WITHIN 1 SECOND ON c.line = n.line;
ASSERT STREAM all_of_it (rowkey INT KEY, c_line INT, c_caller STRING, n_line INT, n_note STRING);

INSERT INTO notes (rowtime, line, note) VALUES (1000, 1, 'no call');
INSERT INTO calls (rowtime, line, caller) VALUES (5000, 1, 'Oda');
INSERT INTO notes (rowtime, line, note) VALUES (5500, 1, 'rang back');

ASSERT VALUES all_of_it VALUES (1, NULL, NULL, 1, 'no call');
ASSERT VALUES all_of_it VALUES (1, 1, 'Oda', NULL, NULL);
ASSERT VALUES all_of_it VALUES (1, 1, 'Oda', 1, 'rang back');

--@test: windowed streams match on the key and the window
--@expected.end: seconds_at_fault
CREATE STREAM calls (line INT KEY, length INT) WITH (kafka_topic='calls', value_format='JSON');
CREATE TABLE counts AS SELECT line, COUNT(*) AS n FROM calls WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY line;
CREATE STREAM faults (line INT KEY, code INT) WITH (kafka_topic='faults', value_format='JSON');
CREATE TABLE worst AS SELECT line, MAX(code) AS code FROM faults WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY line;
CREATE STREAM count_log (line INT KEY, n BIGINT) WITH (kafka_topic='COUNTS', value_format='JSON', window_type='TUMBLING', window_size='1 SECOND');
CREATE STREAM worst_log (line INT KEY, code INT) WITH (kafka_topic='WORST', value_format='JSON', window_type='TUMBLING', window_size='1 SECOND');
CREATE STREAM seconds_at_fault AS SELECT c.line, c.WINDOWSTART AS began, code FROM count_log c JOIN worst_log w WITHIN 1 HOUR ON c.line = w.line;

INSERT INTO calls (rowtime, line, length) VALUES (1100, 1, 30);
INSERT INTO calls (rowtime, line, length) VALUES (2100, 1, 40);
INSERT INTO faults (rowtime, line, code) VALUES (2900, 1, 503);

ASSERT VALUES seconds_at_fault (c_line, began, code) VALUES (1, 2000, 503);
