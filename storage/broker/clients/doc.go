// Package clients tests the broker with other projects' Kafka clients. It is a module of
// its own, so that those do not become requirements of brooklet's users.
package clients
