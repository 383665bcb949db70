package broker

import (
	"bytes"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// codecs packs and unpacks batches. It sets nothing up until a batch needs it.
type codecs struct {
	// slots bounds how many unpacked batches exist at once.
	slots        chan struct{}
	decompressor func() (kgo.Decompressor, error)
	compressors  sync.Map // of kgo.Compressor, by kgo.CompressionCodecType
}

func newCodecs() *codecs {
	return &codecs{slots: make(chan struct{}, 4), decompressor: sync.OnceValues(cappedDecompressor)}
}

// cappedDecompressor takes kgo's from a client that never connects: only a client's has a size limit.
func cappedDecompressor() (kgo.Decompressor, error) {
	client, err := kgo.NewClient(kgo.MaxDecompressBatchBytes(maxUnpackedBatch))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.OptValue(kgo.WithDecompressor).(kgo.Decompressor), nil
}

func (c *codecs) unpack(payload []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if codec == kgo.CodecNone {
		return payload, nil
	}
	decompressor, err := c.decompressor()
	if err != nil {
		return nil, err
	}
	return decompressor.Decompress(payload, codec)
}

// pack returns the payload as it is, with CodecNone, should the codec fail.
func (c *codecs) pack(payload []byte, codec kgo.CompressionCodecType) ([]byte, kgo.CompressionCodecType) {
	if codec == kgo.CodecNone {
		return payload, kgo.CodecNone
	}
	compressor, ok := c.compressors.Load(codec)
	if !ok {
		byType := [...]kgo.CompressionCodec{
			kgo.CodecGzip: kgo.GzipCompression(), kgo.CodecSnappy: kgo.SnappyCompression(),
			kgo.CodecLz4: kgo.Lz4Compression(), kgo.CodecZstd: kgo.ZstdCompression(),
		}
		compressor, _ = kgo.DefaultCompressor(byType[codec]) // it fails only for an unknown codec
		c.compressors.Store(codec, compressor)
	}
	packed, used := compressor.(kgo.Compressor).Compress(new(bytes.Buffer), payload)
	if used != codec {
		return payload, kgo.CodecNone
	}
	return packed, codec
}
