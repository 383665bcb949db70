package joiner_test

import "testing"

func TestAStreamJoinsATableOnItsOwnTopic(t *testing.T) {
	h := newHarness(t)
	h.exec(`
		CREATE STREAM s (id INT KEY, v STRING) WITH (kafka_topic='both', partitions=2, value_format='JSON');
		CREATE TABLE t (id INT PRIMARY KEY, v STRING) WITH (kafka_topic='both', value_format='JSON');
		INSERT INTO s (rowtime, id, v) VALUES (1, 1, 'before');
		SET 'auto.offset.reset'='latest';
		CREATE STREAM late AS SELECT s.id, s.v AS a, t.v AS b FROM s JOIN t ON s.id = t.id;
		UNSET 'auto.offset.reset';
		CREATE STREAM j AS SELECT s.id, s.v AS a, t.v AS b FROM s JOIN t ON s.id = t.id;
		INSERT INTO s (rowtime, id, v) VALUES (2, 1, 'x');
		INSERT INTO s (rowtime, id, v) VALUES (3, 2, 'y');`)
	h.settle()
	h.wantRows(`SELECT a, b FROM late;`, "x|x", "y|y")
	h.wantRows(`SELECT a, b FROM j;`, "x|x", "y|y")
}
