-- After changes.sql: payments polled over JDBC, joined to their customers, and written to S3, an object each.

CREATE STREAM payments (id INT, customer_id INT, cents INT) WITH (kafka_topic='payments', value_format='JSON', key_format='JSON', partitions=2);

CREATE STREAM receipts WITH (kafka_topic='receipts') AS
  SELECT c.k, p.id, p.cents, c.after->name AS name
  FROM payments p JOIN customers c ON STRUCT(`id` := p.customer_id) = c.k;

CREATE SOURCE CONNECTOR polling WITH (
  'connector.class' = 'org.apache.camel.kafkaconnector.CamelSourceConnector',
  'topics' = 'payments',
  'camel.source.url' = 'sql:select id, customer_id, cents from payments where not exported order by id?onConsume=update payments set exported = true where id = :#id',
  'camel.source.marshal' = 'json-jackson',
  'camel.component.sql.dataSource' = '#class:org.postgresql.ds.PGSimpleDataSource',
  'camel.component.sql.dataSource.url' = 'jdbc:postgresql://127.0.0.1:15432/postgres?user=shop',
  'value.converter' = 'org.apache.kafka.connect.converters.ByteArrayConverter'
);

CREATE SINK CONNECTOR archive WITH (
  'connector.class' = 'org.apache.camel.kafkaconnector.CamelSinkConnector',
  'topics' = 'receipts',
  'camel.sink.url' = 'aws2-s3://receipts?autoCreateBucket=true&keyName=${exchangeId}.json&region=us-east-1&overrideEndpoint=true&uriEndpointOverride=http://127.0.0.1:8333',
  'camel.component.aws2-s3.accessKey' = 'example', 'camel.component.aws2-s3.secretKey' = 'example-secret',
  'key.converter' = 'org.apache.kafka.connect.storage.StringConverter',
  'value.converter' = 'org.apache.kafka.connect.storage.StringConverter'
);
