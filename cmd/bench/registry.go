package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"
)

const (
	registryRounds   = 21 // each times the bare handler and then the registry, so that drift hits both
	requestsPerRound = 2000
	subjectHistories = 5
)

// benchRegistry compares an ephemeral `brooklet serve` with a process whose net/http
// handler only returns the same bytes.
func benchRegistry(ctx context.Context, o options) error {
	table := newTable()
	defer table.Flush()
	for _, stored := range []int{100, 100_000} {
		if name := fmt.Sprint("registry/", stored); o.wants(name) {
			fmt.Fprintf(table, "%s\trequests/s\tbare handler\tratio\n", name)
			if err := withRegistry(ctx, o, func(address string) error { return registryRates(ctx, o, table, address, o.scaled(stored)) }); err != nil {
				return err
			}
		}
	}
	if !o.wants("registry/history") {
		return nil
	}
	return withRegistry(ctx, o, func(address string) error { return registryHistory(table, address) })
}

func withRegistry(ctx context.Context, o options, use func(address string) error) error {
	return withListener(ctx, o.binary, use, func(address string) []string {
		return []string{"serve", "--ephemeral", "--registry-addr", address, "--kafka-addr", "127.0.0.1:0", "--ksql-addr", "off", "--console-addr", "off"}
	})
}

// benchSchema returns the body for a record of some 600 bytes, spaced as people write it,
// so that it differs from the stored text. Each n gives another last field.
func benchSchema(n int) []byte {
	body, _ := json.Marshal(map[string]string{"schema": fmt.Sprintf(`{
  "type": "record", "name": "Order", "namespace": "shop.orders", "doc": "An order as it was placed.",
  "fields": [
    {"name": "id", "type": "string"},
    {"name": "customer", "type": "long"},
    {"name": "placed", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID", "SENT"]}},
    {"name": "items", "type": {"type": "array", "items": "string"}},
    {"name": "note", "type": ["null", "string"], "default": null},
    {"name": "extra%07d", "type": "int", "default": 0}
  ]
}`, n)})
	return body
}

func registration(subject string, n int) exchange {
	return newExchange("POST", "/subjects/"+subject+"/versions", benchSchema(n), fmt.Sprintf("extra%07d", n))
}

func registryRates(ctx context.Context, o options, table io.Writer, address string, stored int) error {
	subject := func(n int) string { return fmt.Sprintf("topic%d-value", n) }
	if _, err := sendAll(address, exchanges(0, stored, func(n int) exchange { return registration(subject(n), n) })); err != nil {
		return err
	}
	scattered := func(n int) int { return n * 7919 % stored }
	for _, m := range []struct {
		name    string
		request func(n int) exchange
	}{
		{"GET by id", func(n int) exchange {
			return newExchange("GET", "/schemas/ids/"+strconv.Itoa(1+scattered(n)), nil, "shop.orders")
		}},
		{"look-up", func(n int) exchange {
			return newExchange("POST", "/subjects/"+subject(scattered(n)), benchSchema(scattered(n)), fmt.Sprintf("extra%07d", scattered(n)))
		}},
		{"registration", func(n int) exchange { return registration(subject(stored+n), stored+n) }},
	} {
		result, err := beside(ctx, o, address, m.request)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		fmt.Fprintf(table, "  %s\t%.0f\t%.0f\t%.0f%%\n", m.name, result.ours, result.bare, 100*result.ratio())
	}
	return nil
}

type ratePair struct{ ours, bare float64 }

func (p ratePair) ratio() float64 { return p.ours / p.bare }

// beside sends the same requests to the registry and to a bare handler, and returns the median round.
func beside(ctx context.Context, o options, address string, request func(n int) exchange) (ratePair, error) {
	client, err := dialHTTP(address)
	if err != nil {
		return ratePair{}, err
	}
	defer client.Close()
	reply, err := client.send(request(0))
	if err != nil {
		return ratePair{}, err
	}
	var rounds []ratePair
	want := request(0).want
	err = withBareHandler(ctx, reply, func(bareAddress string) error {
		for count := o.scaled(requestsPerRound); len(rounds) < registryRounds*o.runs; {
			requests := exchanges(1+len(rounds)*count, count, request)
			forBare := slices.Clone(requests)
			for i := range forBare {
				forBare[i].want = want // its one reply is checked each time too
			}
			bare, bareErr := sendAll(bareAddress, forBare)
			ours, err := sendAll(address, requests)
			if err := errors.Join(bareErr, err); err != nil {
				return err
			}
			rounds = append(rounds, ratePair{ours, bare})
		}
		return nil
	})
	if err != nil {
		return ratePair{}, err
	}
	return median(rounds, ratePair.ratio), nil
}

// registryHistory times single registrations under BACKWARD, early and late in a subject's life.
func registryHistory(table io.Writer, address string) error {
	client, err := dialHTTP(address)
	if err != nil {
		return err
	}
	defer client.Close()
	var early, late []time.Duration
	for subject := range subjectHistories {
		for version := 1; version <= 1005; version++ {
			request := registration(fmt.Sprint("history", subject), subject*10_000+version)
			request.want = fmt.Appendf(nil, `"version":%d,`, version)
			start := time.Now()
			if _, err := client.send(request); err != nil {
				return err
			}
			if took := time.Since(start); version > 995 {
				late = append(late, took)
			} else if version > 5 && version <= 15 {
				early = append(early, took)
			}
		}
	}
	tenth, thousandth := median(early, time.Duration.Seconds), median(late, time.Duration.Seconds)
	fmt.Fprintf(table, "registry/history\t1,000th version\t10th version\tratio\n  registration\t%v\t%v\t%.2f\n",
		thousandth.Round(time.Microsecond), tenth.Round(time.Microsecond), thousandth.Seconds()/tenth.Seconds())
	return nil
}
