package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

//go:embed streams/*.java
var peerSources embed.FS

// peer is the Kafka Streams application. It is compiled apart, so that the compiler's time and memory are not its own.
type peer struct{ jars, folder string }

// classpath compiles the peer on first use.
func (p *peer) classpath(ctx context.Context) (_ string, err error) {
	if p.folder == "" {
		if p.folder, err = os.MkdirTemp("", "brooklet-peer"); err != nil {
			return "", err
		}
		if err := os.CopyFS(p.folder, peerSources); err != nil {
			return "", err
		}
		sources := filepath.Join(p.folder, "streams")
		javac := exec.CommandContext(ctx, "javac", "-proc:none", "-cp", p.jars, "-sourcepath", sources, "-d", p.folder, filepath.Join(sources, "Peer.java"))
		if output, err := javac.CombinedOutput(); err != nil {
			return "", fmt.Errorf("javac: %w: %s", err, output)
		}
	}
	return p.folder + string(os.PathListSeparator) + p.jars, nil
}

func (p *peer) remove() { _ = os.RemoveAll(p.folder) }

// fasterStreams runs the peer on the faster of its stores. Unless the workload names that, the first run tries both.
func (r *race) fasterStreams(ctx context.Context, t *topics) contender {
	stores := []string{"rocksdb", "memory"}
	if r.store != "" && !r.tryStores || r.stateMemory > 0 {
		stores = []string{r.store}
	}
	return func() (best measurement, err error) {
		classpath, err := r.peer.classpath(ctx)
		if err != nil {
			return best, err
		}
		limit := time.Hour
		for _, store := range stores {
			trial, cancel := context.WithTimeout(ctx, limit)
			began := time.Now()
			m, err := inFolder(func(folder string) (measurement, error) { return r.streams(trial, t, classpath, store, folder) })
			slower := trial.Err() != nil && best.rate > 0
			if cancel(); err != nil && !slower {
				return m, err
			}
			if limit = time.Since(began); !slower && m.rate > best.rate {
				best, stores = m, []string{store}
			}
		}
		return best, nil
	}
}

func (r *race) streams(ctx context.Context, t *topics, classpath, store, folder string) (measurement, error) {
	sinks := r.topicsOf(r.nextHeat(), "out")
	// The peer writes its records by hand, behind the id that the registry gives the sink's schema.
	encoder, err := r.codecs.NewEncoder(valueSpec(sinks[0], r.want.dataset, r.format))
	if err = cmp.Or(err, t.create(ctx, sinks...)); err != nil {
		return measurement{}, err
	}
	_, _, values := r.want.record(0)
	sample, _, err := encoder.Append(nil, values)
	if err != nil {
		return measurement{}, err
	}
	args := []string{"-Xmx1g", "-XX:+UseParallelGC", "-cp", classpath}
	for name, value := range map[string]any{
		"broker": r.kafka, "application": r.heat(), "inputs": r.mark, "folder": folder, "topology": r.topology, "format": r.format, "store": store,
		"schema": binary.BigEndian.Uint32(sample[1:]), "copies": r.copies, "partitions": r.partitions, "budget": r.stateMemory,
	} {
		args = append(args, fmt.Sprintf("-D%s=%v", name, value))
	}
	p, err := startProcess(ctx, "java", append(args, "Peer")...)
	if err != nil {
		return measurement{}, err
	}
	return r.measure(ctx, "Kafka Streams, "+store, p, t, r.want)
}
