package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// These ports lie below those that Linux, macOS and Windows give to a socket that asks for any.
const firstPort, portCount = 20000, 10000

// FreeAddrs returns loopback addresses on which nothing listens, and which no other test gets
// until this one ends. A server can take its time to start on one, and can restart there.
func FreeAddrs(t testing.TB, count int) (addrs []string) {
	t.Helper()
	for _, n := range rand.Perm(portCount) {
		if len(addrs) == count {
			return addrs
		}
		addr := net.JoinHostPort("127.0.0.1", strconv.Itoa(firstPort+n))
		// The UDP port of the same number is the claim, which other processes see too.
		claim, err := net.ListenPacket("udp", addr)
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if listener, err := net.Listen("tcp", addr); err == nil && listener.Close() == nil {
			addrs = append(addrs, addr)
		}
	}
	t.Fatalf("found only %d of %d free ports", len(addrs), count)
	return nil
}
