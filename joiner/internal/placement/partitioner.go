// Package placement works out which partitioner wrote a topic, and notices keys that lie
// where ksqlDB, which keeps state by partition, would never bring them together.
package placement

import (
	"hash/crc32"
	"hash/fnv"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// partitioner is a client's rule for the partition of a key.
type partitioner struct {
	name string
	fix  string // the setting that makes that client agree with Java's
	of   func(key []byte, partitions int) int32
}

// The names of the partitioners, as messages give them.
const (
	nameJava       = "Java's murmur2"
	nameLibrdkafka = "librdkafka's CRC32"
	nameSarama     = "sarama's FNV-1a (also kafka-go's Hash)"
	nameReference  = "the reference FNV-1a of sarama and kafka-go"
	nameRoundRobin = "round robin (kafka-go's default)"
	nameUnknown    = "no known partitioner"
)

const (
	fixKafkaGo = "in kafka-go, set the Writer's Balancer: kafka.Murmur2Balancer{}"
	fixFNV     = "in sarama, set Producer.Partitioner = sarama.NewMurmur2Partitioner; " + fixKafkaGo
)

// partitioners lists the hashes, the commonest first.
func partitioners() []partitioner {
	return []partitioner{
		{nameJava, "", new(task.Partitioner).Of},
		{nameLibrdkafka, "in librdkafka (confluent-kafka, kcat), set partitioner=murmur2_random", func(key []byte, partitions int) int32 {
			return int32(crc32.ChecksumIEEE(key) % uint32(partitions))
		}},
		{nameSarama, fixFNV, func(key []byte, partitions int) int32 {
			remainder := int32(fnv1a(key)) % int32(partitions)
			return max(remainder, -remainder)
		}},
		{nameReference, fixFNV, func(key []byte, partitions int) int32 {
			return int32(fnv1a(key)&0x7fffffff) % int32(partitions)
		}},
	}
}

// IsHome reports whether Java's partitioner puts a key in this partition.
func IsHome(key []byte, partition int32, partitions int) bool {
	return new(task.Partitioner).Of(key, partitions) == partition
}

func fnv1a(key []byte) uint32 {
	hash := fnv.New32a()
	hash.Write(key)
	return hash.Sum32()
}
