package broker

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// withheld reports the requests that kfake has and brooklet does not offer.
func withheld(api kmsg.ApiVersionsResponseApiKey) bool {
	switch kmsg.Key(api.ApiKey) {
	case kmsg.GetTelemetrySubscriptions, kmsg.PushTelemetry, // nobody reads the metrics, and librdkafka logs about them
		kmsg.DescribeUserSCRAMCredentials, kmsg.AlterUserSCRAMCredentials, // there is one user, from Config
		kmsg.UpdateFeatures:
		return true
	}
	return false
}

func (b *Broker) offeredVersions() (map[int16]kmsg.ApiVersionsResponseApiKey, error) {
	resp, err := ask[*kmsg.ApiVersionsResponse](b.backend, kmsg.NewPtrApiVersionsRequest(), 0)
	offered := make(map[int16]kmsg.ApiVersionsResponseApiKey, len(resp.ApiKeys))
	for _, api := range slices.DeleteFunc(resp.ApiKeys, withheld) {
		offered[api.ApiKey] = api
	}
	return offered, err
}

func (b *Broker) checkVersion(key, version int16) error {
	offered, err := b.versions()
	if err != nil {
		return err
	}
	switch api, ok := offered[key]; {
	case !ok:
		return fmt.Errorf("the broker has no request with API key %d (%s)", key, kmsg.NameForKey(key))
	case version < api.MinVersion:
		return fmt.Errorf("version %d of %s is too old: set the client to the protocol of Kafka 1.0 or later", version, kmsg.NameForKey(key))
	case version > api.MaxVersion && key != kmsg.ApiVersions.Int16():
		return fmt.Errorf("version %d of %s is newer than the broker's %d: let the client ask for the versions", version, kmsg.NameForKey(key), api.MaxVersion)
	}
	return nil
}

func (c *conn) apiVersions(req *kmsg.ApiVersionsRequest) (kmsg.Response, error) {
	offered, err := c.versions()
	if err != nil {
		return nil, err
	}
	if api := offered[req.Key()]; req.Version > api.MaxVersion {
		return &kmsg.ApiVersionsResponse{ErrorCode: kerr.UnsupportedVersion.Code, ApiKeys: []kmsg.ApiVersionsResponseApiKey{api}}, nil
	}
	return mended(c, func(resp *kmsg.ApiVersionsResponse) {
		resp.ApiKeys = slices.DeleteFunc(resp.ApiKeys, withheld)
		for i, api := range resp.ApiKeys {
			// Older librdkafka turns compression and SASL off unless it sees version 0, which it then does not use.
			if key := kmsg.Key(api.ApiKey); key == kmsg.Produce || key == kmsg.SASLHandshake {
				resp.ApiKeys[i].MinVersion = 0
			}
		}
	})
}
