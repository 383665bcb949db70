package appliance

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/appliance/connection"
	"github.com/brooklet-dev/brooklet/joiner/udf"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/broker"
)

// Off, as an address, leaves a part out.
const Off = "off"

// Config describes an appliance. The zero value runs every part in memory, each on a free loopback port.
type Config struct {
	// KafkaAddr, RegistryAddr and KsqlAddr are each host:port or Off. With no host, or as a
	// bare port, the address is on 127.0.0.1. Port 0, which is the default, picks a free one.
	KafkaAddr, RegistryAddr, KsqlAddr string
	// Console, if set, makes the web console that ConsoleAddr serves. It is passed in so that a
	// program without one does not link its pages. Its context ends when the appliance closes.
	Console     func(context.Context, *Appliance) http.Handler
	ConsoleAddr string
	// Listeners are used in place of those parts' addresses, and are closed with the appliance. Each has a *net.TCPAddr.
	Listeners map[Part]net.Listener
	// Brokers names a real cluster, which is used in place of the embedded broker.
	Brokers []string
	// RegistryURL names a real registry, which is used in place of the embedded one.
	RegistryURL string
	// ClientProperties hold the TLS and SASL settings of that cluster and the credentials of that
	// registry, under the names of a client.properties file. They may also name the two.
	ClientProperties connection.Properties
	// AdvertisedHost is the name at which other instances reach this one. The default is the address
	// that a port listens on, or if that is all addresses, the machine's name.
	AdvertisedHost string
	// Registry configures the embedded registry.
	Registry RegistryConfig
	// ConnectURL names the Kafka Connect worker that runs connector statements.
	ConnectURL string

	// AdvertisedAddr is the host and port that Kafka clients are told to use, behind a port mapping.
	AdvertisedAddr string

	// DataDir keeps topics, offsets, schemas, the catalogue and the queries' state. DataRoot may
	// stand in for it: that gets a data directory for each cluster and service id.
	DataDir, DataRoot string
	// StateMemory is how many bytes of heap the queries' state may take before it moves to the
	// data directory. The default is DefaultStateMemory.
	StateMemory int

	// User and Password, if set, are required on every port: by SASL on Kafka's, and by basic authentication on the others.
	User, Password string
	// TLS, if set, is required on every port.
	TLS *tls.Config
	// NoAuth allows addresses other than loopback with no User, where anyone who reaches them has full access.
	NoAuth bool
	// AllowedOrigins are the web pages that may call the HTTP ports, such as http://localhost:3000, or "*".
	AllowedOrigins []string

	// Languages are schema languages besides Avro. They are passed in so that a program links only those it uses.
	Languages []format.Language
	// Functions are added to the built-in SQL functions.
	Functions []udf.Func
	// Properties are the settings that every SQL session starts with.
	Properties map[string]string
	// ServiceID is part of the names of the engine's own topics.
	ServiceID string
	// DefaultPartitions, if set, lets CREATE STREAM and CREATE TABLE make a missing topic without PARTITIONS.
	DefaultPartitions int
	// OnePartition uses only partition 0 of each topic, so that output has one order. It is for tests.
	OnePartition bool

	// Intercept, if set, stands between the embedded broker and the clients on its port. It is for tests.
	Intercept broker.Interceptor
	// AdmitTopic, if set, may refuse the topic of a stream or table that is being declared.
	AdmitTopic func(ctx context.Context, topic string) error

	// Version is what the HTTP interfaces report as brooklet's version.
	Version string
	// Logger hears of refused input and of queries that start, stop and fail. The default discards.
	Logger *slog.Logger
}

// Part names one of an appliance's listeners.
type Part string

// The parts.
const (
	Kafka    Part = "kafka"
	Registry Part = "registry"
	Ksql     Part = "ksql"
	Console  Part = "console"
)

// The causes that a ListenError may have, besides those of the operating system.
var (
	ErrPortTaken   = errors.New("the port is taken")
	ErrNotLoopback = errors.New("other machines could reach it, with no credentials")
)

// ListenError says which part could not have its address.
type ListenError struct {
	Part Part
	Addr string
	Err  error
}

func (e *ListenError) Error() string {
	return fmt.Sprintf("the %s port cannot listen on %s: %v", e.Part, e.Addr, e.Err)
}

// Unwrap returns the cause.
func (e *ListenError) Unwrap() error { return e.Err }

func (c *Config) checkLogin() error {
	if (c.User == "") != (c.Password == "") || strings.Contains(c.User, ":") {
		return errors.New("credentials need both a user, with no colon in the name, and a password")
	}
	return nil
}

func isOff(addr string) bool { return strings.EqualFold(addr, Off) }

// bindAddr completes a part's address, and checks that it may be used.
func (c *Config) bindAddr(part Part, addr string) (string, error) {
	if listener := c.Listeners[part]; listener != nil {
		addr = listener.Addr().String()
	}
	written := addr
	if !strings.Contains(addr, ":") {
		addr = ":" + addr
	}
	host, port, err := net.SplitHostPort(addr)
	if written == "" {
		port = "0"
	}
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", &ListenError{part, written, errors.New("write host:port, a port from 0 to 65535, or off")}
	}
	if host == "" {
		host = "127.0.0.1"
	}
	if !isLoopback(host) && !c.NoAuth && c.User == "" {
		return "", &ListenError{part, written, ErrNotLoopback}
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool {
	return host == "127.0.0.1" || strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
