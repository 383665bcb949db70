<?xml version="1.0" encoding="UTF-8"?>
<!-- The worker's plugin for the JDBC source and the S3 sink. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.brooklet</groupId>
  <artifactId>camel</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.camel.kafkaconnector</groupId><artifactId>camel-kafka-connector</artifactId><version>0.11.0</version></dependency>
    <dependency><groupId>org.apache.camel</groupId><artifactId>camel-sql</artifactId><version>3.11.1</version></dependency>
    <dependency><groupId>org.apache.camel</groupId><artifactId>camel-aws2-s3</artifactId><version>3.11.1</version></dependency>
    <dependency><groupId>org.apache.camel</groupId><artifactId>camel-jackson</artifactId><version>3.11.1</version></dependency>
    <dependency><groupId>org.postgresql</groupId><artifactId>postgresql</artifactId><version>42.7.15</version></dependency>
  </dependencies>
</project>
