<?xml version="1.0" encoding="UTF-8"?>
<!-- The worker's plugin for PostgreSQL's changes. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.brooklet</groupId>
  <artifactId>debezium</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>io.debezium</groupId><artifactId>debezium-connector-postgres</artifactId><version>3.7.1.Final</version></dependency>
  </dependencies>
</project>
