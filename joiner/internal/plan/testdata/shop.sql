-- The sources that this package's tests plan against. Unless stated, each has a KAFKA key and 4 partitions.
SET 'ksql.persistence.default.format.value' = 'JSON';

CREATE STREAM orders (id INT KEY, customer INT, item STRING, total DECIMAL(8, 2), tags ARRAY<STRING>, extras MAP<STRING, INT>,
  ship STRUCT<city STRING, item INT>) WITH (kafka_topic = 'orders', partitions = 4);
CREATE STREAM payments (id INT KEY, method STRING) WITH (kafka_topic = 'payments', partitions = 4);
CREATE STREAM refunds (id INT KEY, reason STRING) WITH (kafka_topic = 'refunds', partitions = 4, key_format = 'AVRO');
CREATE STREAM visits (page STRING, customer INT) WITH (kafka_topic = 'visits', partitions = 4, key_format = 'NONE');
CREATE STREAM lines (id INT KEY, line STRING) WITH (kafka_topic = 'lines', partitions = 4, value_format = 'KAFKA');
CREATE STREAM readings (id INT KEY, level INT) WITH (kafka_topic = 'readings', partitions = 4, value_format = 'DELIMITED', value_delimiter = ';');
CREATE STREAM traced (id INT KEY, trace BYTES HEADER('trace'), note STRING) WITH (kafka_topic = 'traced', partitions = 4);
CREATE SOURCE STREAM audit (id INT KEY, method STRING) WITH (kafka_topic = 'audit', partitions = 4);

CREATE TABLE customers (id INT PRIMARY KEY, name STRING, region INT) WITH (kafka_topic = 'customers', partitions = 4);
CREATE TABLE limits (id INT PRIMARY KEY, credit INT) WITH (kafka_topic = 'limits', partitions = 4);
CREATE TABLE scores (id INT PRIMARY KEY, score INT) WITH (kafka_topic = 'scores', partitions = 4, key_format = 'JSON');
CREATE TABLE regions (code INT PRIMARY KEY, title STRING) WITH (kafka_topic = 'regions', partitions = 2);
CREATE SOURCE TABLE stock (shop INT PRIMARY KEY, item STRING PRIMARY KEY, units INT) WITH (kafka_topic = 'stock', partitions = 4, key_format = 'JSON');
CREATE SOURCE TABLE prices (item STRING PRIMARY KEY, cents INT) WITH (kafka_topic = 'prices', partitions = 4);

CREATE STREAM hourly (id INT KEY, n INT) WITH (kafka_topic = 'hourly', partitions = 4, window_type = 'TUMBLING', window_size = '1 HOUR');
CREATE STREAM hourly_peak (id INT KEY, peak INT) WITH (kafka_topic = 'hourly_peak', partitions = 4, window_type = 'TUMBLING', window_size = '60 MINUTES');
CREATE STREAM daily (id INT KEY, n INT) WITH (kafka_topic = 'daily', partitions = 4, window_type = 'TUMBLING', window_size = '1 DAY');
CREATE STREAM sittings (id INT KEY, n INT) WITH (kafka_topic = 'sittings', partitions = 4, window_type = 'SESSION');
CREATE TABLE hourly_table (id INT PRIMARY KEY, n INT) WITH (kafka_topic = 'hourly', window_type = 'TUMBLING', window_size = '1 HOUR');
