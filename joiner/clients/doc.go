// Package clients joins topics that other projects' Kafka clients wrote. It is a module of
// its own, so that those do not become requirements of brooklet's users.
package clients
