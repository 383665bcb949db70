package testenv

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// kafkaStartTimeout allows for several JVMs on a busy machine.
const kafkaStartTimeout = 4 * time.Minute

// ClusterOptions describe an Apache Kafka cluster of a test's own. The zero value is one plain broker.
type ClusterOptions struct {
	// Brokers is the number of nodes. Each is a controller too, so three survive the loss of one.
	Brokers int
	// Listeners maps the names of listeners besides PLAINTEXT to their security protocols.
	Listeners map[string]string
	// Advertise maps a listener's name to the host that it advertises in place of 127.0.0.1.
	Advertise map[string]string
	// Properties are added to each node's server.properties, and win over the defaults.
	Properties map[string]string
	// FormatArgs are added to the storage tool's format command, such as --add-scram.
	FormatArgs []string
}

// Cluster is an Apache Kafka on free loopback ports, which ends with its test.
type Cluster struct {
	classpath string
	nodes     []*kafkaNode
}

type kafkaNode struct {
	dir     string
	addrs   map[string]string // by listener
	process *os.Process
	exited  chan struct{}
}

// StartCluster returns once every broker answers requests.
func StartCluster(t testing.TB, opts ClusterOptions) *Cluster {
	t.Helper()
	c := &Cluster{classpath: Classpath(t)}
	protocols := map[string]string{"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
	maps.Copy(protocols, opts.Listeners)
	count := max(opts.Brokers, 1)
	free := FreeAddrs(t, count*len(protocols))
	var voters []string
	for i := range count {
		node := &kafkaNode{dir: t.TempDir(), addrs: map[string]string{}}
		for name := range protocols {
			node.addrs[name], free = free[0], free[1:]
		}
		c.nodes, voters = append(c.nodes, node), append(voters, fmt.Sprintf("%d@%s", i+1, node.addrs["CONTROLLER"]))
	}
	clusterID := fmt.Sprintf("test%018d", time.Now().UnixMicro())
	for i, node := range c.nodes {
		properties := node.properties(i+1, voters, protocols, opts)
		if err := os.WriteFile(node.config(), []byte(properties), 0o600); err != nil {
			t.Fatal(err)
		}
		format := append([]string{"kafka.tools.StorageTool", "format", "-t", clusterID, "-c", node.config()}, opts.FormatArgs...)
		if output, err := c.java(format...).CombinedOutput(); err != nil {
			t.Fatalf("format Kafka's storage: %v\n%s", err, output)
		}
		c.launch(t, node)
		t.Cleanup(node.kill)
	}
	for _, node := range c.nodes {
		node.await(t)
	}
	return c
}

func (n *kafkaNode) config() string { return filepath.Join(n.dir, "server.properties") }
func (n *kafkaNode) log() string    { return filepath.Join(n.dir, "log") }

func (n *kafkaNode) properties(id int, voters []string, protocols map[string]string, opts ClusterOptions) string {
	var listeners, advertised, securities []string
	for name, addr := range n.addrs {
		listeners, securities = append(listeners, name+"://"+addr), append(securities, name+":"+protocols[name])
		if host, port, _ := net.SplitHostPort(addr); name != "CONTROLLER" {
			advertised = append(advertised, name+"://"+cmp.Or(opts.Advertise[name], host)+":"+port)
		}
	}
	replicas, inSync := fmt.Sprint(min(len(voters), 3)), fmt.Sprint(min(len(voters), 3)/2+1)
	settings := map[string]string{
		"process.roles": "broker,controller", "node.id": fmt.Sprint(id), "controller.quorum.voters": strings.Join(voters, ","),
		"listeners": strings.Join(listeners, ","), "advertised.listeners": strings.Join(advertised, ","),
		"listener.security.protocol.map": strings.Join(securities, ","),
		"controller.listener.names":      "CONTROLLER", "inter.broker.listener.name": "PLAINTEXT",
		"log.dirs": filepath.ToSlash(filepath.Join(n.dir, "data")), "log.retention.ms": "-1", "log.cleaner.dedupe.buffer.size": "2097152",
		"default.replication.factor": replicas, "min.insync.replicas": inSync,
		"offsets.topic.replication.factor": replicas, "offsets.topic.num.partitions": "1",
		"transaction.state.log.replication.factor": replicas, "transaction.state.log.min.isr": inSync, "transaction.state.log.num.partitions": "1",
		"group.initial.rebalance.delay.ms": "0", "group.min.session.timeout.ms": "1000",
	}
	maps.Copy(settings, opts.Properties)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&text, "%s=%s\n", name, settings[name])
	}
	return text.String()
}

// java tunes for a short life on few cores.
func (c *Cluster) java(args ...string) *exec.Cmd {
	tuning := []string{"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", c.classpath}
	return exec.Command("java", append(tuning, args...)...)
}

func (c *Cluster) launch(t testing.TB, node *kafkaNode) {
	t.Helper()
	log, err := os.Create(node.log())
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := c.java("kafka.Kafka", node.config())
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	node.process, node.exited = cmd.Process, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // await reports an early end
	}()
}

// await relies on Kafka opening its ports only once it is ready to serve.
func (n *kafkaNode) await(t testing.TB) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), kafkaStartTimeout)
	defer cancel()
	attempts := time.Tick(100 * time.Millisecond)
	for _, addr := range n.addrs {
		for !accepts(addr) {
			select {
			case <-attempts:
				continue
			case <-n.exited:
			case <-ctx.Done():
			}
			output, _ := os.ReadFile(n.log())
			t.Fatalf("Kafka did not start on %s:\n%s", addr, output)
		}
	}
}

func accepts(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}

func (n *kafkaNode) kill() {
	_ = n.process.Kill() // it may have ended already
	<-n.exited
}

// Brokers returns the plain address of each broker.
func (c *Cluster) Brokers() []string { return c.Addrs("PLAINTEXT") }

// Addrs returns each broker's address for a listener.
func (c *Cluster) Addrs(listener string) (addrs []string) {
	for _, node := range c.nodes {
		addrs = append(addrs, node.addrs[listener])
	}
	return addrs
}

// Kill ends a broker, counted from 0, as kill -9 does.
func (c *Cluster) Kill(broker int) { c.nodes[broker].kill() }

// Restart kills a broker if it runs, starts it again with its data and ports, and waits until it answers.
func (c *Cluster) Restart(t testing.TB, broker int) {
	t.Helper()
	c.Kill(broker)
	c.launch(t, c.nodes[broker])
	c.nodes[broker].await(t)
}
