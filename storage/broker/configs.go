package broker

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type resourceKey struct {
	kind kmsg.ConfigResourceType
	name string
}

// describeConfigs answers for topics and the broker, and leaves the configs of groups to kfake.
func (c *conn) describeConfigs(req *kmsg.DescribeConfigsRequest) (kmsg.Response, error) {
	req.Resources = distinct(req.Resources, func(r kmsg.DescribeConfigsRequestResource) resourceKey {
		return resourceKey{r.ResourceType, r.ResourceName}
	})
	if len(req.Resources) > maxDescribed {
		return nil, fmt.Errorf("a DescribeConfigs request names %d resources, and the limit is %d", len(req.Resources), maxDescribed)
	}
	// kfake answers every resource, in order.
	return mended(c, func(resp *kmsg.DescribeConfigsResponse) {
		for i, asked := range req.Resources {
			answer := &resp.Resources[i]
			switch asked.ResourceType {
			case kmsg.ConfigResourceTypeTopic:
				t, why := c.topics.named(asked.ResourceName)
				answer.Configs = nil
				if answer.ErrorCode, answer.ErrorMessage = why.wire(); why == nil {
					answer.Configs = t.settings.Load().describe()
				}
			case kmsg.ConfigResourceTypeBroker:
				// The empty name stands for defaults that were set for the whole cluster, of which there are none.
				if answer.Configs = nil; answer.ErrorCode == 0 && asked.ResourceName != "" {
					answer.Configs = c.describeBroker()
				}
			default:
				continue
			}
			answer.Configs = slices.DeleteFunc(answer.Configs, func(config kmsg.DescribeConfigsResponseResourceConfig) bool {
				return len(asked.ConfigNames) > 0 && !slices.Contains(asked.ConfigNames, config.Name)
			})
			for j, config := range answer.Configs {
				if req.IncludeSynonyms {
					answer.Configs[j].ConfigSynonyms = []kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{{Name: config.Name, Value: config.Value, Source: config.Source}}
				}
			}
		}
	})
}

// describeBroker lists, under Kafka's names, the settings that tools and clients look for.
func (c *conn) describeBroker() []kmsg.DescribeConfigsResponseResourceConfig {
	values := map[string]string{
		"auto.create.topics.enable":    "true",
		"broker.id":                    "0",
		"default.replication.factor":   "1",
		"delete.topic.enable":          "true",
		"fetch.max.bytes":              strconv.Itoa(maxFetch),
		"group.max.session.timeout.ms": "300000",
		"group.min.session.timeout.ms": "6000",
		"max.connections":              strconv.Itoa(c.limits.connections),
		"node.id":                      "0",
		"num.partitions":               "1",
		"socket.request.max.bytes":     strconv.Itoa(maxProduceFrame),
		"transaction.max.timeout.ms":   "900000",
	}
	known := topicConfigs()
	for name, topicName := range map[string]string{
		"compression.type":           "compression.type",
		"log.cleanup.policy":         cleanupPolicy,
		"log.message.timestamp.type": "message.timestamp.type",
		"log.retention.bytes":        "retention.bytes",
		"log.retention.ms":           "retention.ms",
		"log.segment.bytes":          "segment.bytes",
		"message.max.bytes":          "max.message.bytes",
		"min.insync.replicas":        "min.insync.replicas",
	} {
		def, _ := known.find(topicName)
		values[name] = def.fallback
	}
	var configs []kmsg.DescribeConfigsResponseResourceConfig
	for _, name := range slices.Sorted(maps.Keys(values)) {
		configs = append(configs, kmsg.DescribeConfigsResponseResourceConfig{Name: name, Value: new(values[name]), ReadOnly: true, Source: kmsg.ConfigSourceStaticBrokerConfig})
	}
	return configs
}

type configEdit = kmsg.IncrementalAlterConfigsRequestResourceConfig

func (b *Broker) alterConfigs(req *kmsg.AlterConfigsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.AlterConfigsResponse)
	for _, resource := range req.Resources {
		var edits []configEdit
		for _, config := range resource.Configs {
			edits = append(edits, configEdit{Name: config.Name, Op: kmsg.IncrementalAlterConfigOpSet, Value: config.Value})
		}
		answer := kmsg.AlterConfigsResponseResource{ResourceType: resource.ResourceType, ResourceName: resource.ResourceName}
		answer.ErrorCode, answer.ErrorMessage = b.alter(resourceKey{resource.ResourceType, resource.ResourceName}, edits, true, req.ValidateOnly).wire()
		resp.Resources = append(resp.Resources, answer)
	}
	return resp
}

func (c *conn) incrementalAlterConfigs(req *kmsg.IncrementalAlterConfigsRequest) (kmsg.Response, error) {
	var answers []kmsg.IncrementalAlterConfigsResponseResource
	var groups []kmsg.IncrementalAlterConfigsRequestResource
	for _, resource := range req.Resources {
		if resource.ResourceType == kmsg.ConfigResourceTypeGroupConfig {
			groups = append(groups, resource)
			continue
		}
		answer := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: resource.ResourceType, ResourceName: resource.ResourceName}
		answer.ErrorCode, answer.ErrorMessage = c.alter(resourceKey{resource.ResourceType, resource.ResourceName}, resource.Configs, false, req.ValidateOnly).wire()
		answers = append(answers, answer)
	}
	req.Resources = groups
	c.notingGroups.Lock()
	defer c.notingGroups.Unlock()
	return mended(c, func(resp *kmsg.IncrementalAlterConfigsResponse) {
		for i, answer := range resp.Resources { // kfake answers in order
			if answer.ErrorCode == 0 && !req.ValidateOnly {
				c.noteGroupConfigs(groups[i].ResourceName, groups[i].Configs)
			}
		}
		resp.Resources = append(answers, resp.Resources...)
	})
}

// alter applies edits to a topic's configs or, with replace, to none.
func (b *Broker) alter(resource resourceKey, edits []configEdit, replace, validateOnly bool) *refusal {
	if resource.kind != kmsg.ConfigResourceTypeTopic {
		return refuse(kerr.InvalidRequest, "the broker's own settings are fixed: set the config on a topic")
	}
	b.gate.Lock()
	defer b.gate.Unlock()
	t, why := b.topics.named(resource.name)
	if why != nil {
		return why
	}
	given := make(map[string]string)
	if !replace {
		maps.Copy(given, t.settings.Load().given)
	}
	known := topicConfigs()
	for _, edit := range edits {
		if why := known.apply(given, edit); why != nil {
			return why
		}
	}
	s, why := newSettings(given)
	if why != nil || validateOnly {
		return why
	}
	return refuseWith(b.storeSettings(t, s, nil))
}

func (defs configDefs) apply(given map[string]string, edit configEdit) *refusal {
	switch def, _ := defs.find(edit.Name); {
	case edit.Op == kmsg.IncrementalAlterConfigOpDelete:
		delete(given, edit.Name)
	case edit.Value == nil:
		return refuse(kerr.InvalidRequest, "topic config %s has no value", edit.Name)
	case edit.Op == kmsg.IncrementalAlterConfigOpSet:
		given[edit.Name] = *edit.Value
	case edit.Op != kmsg.IncrementalAlterConfigOpAppend && edit.Op != kmsg.IncrementalAlterConfigOpSubtract:
		return refuse(kerr.InvalidRequest, "there is no config operation %d", edit.Op)
	case def.kind != kmsg.ConfigTypeList:
		return refuse(kerr.InvalidConfig, "topic config %s is not a list: set it instead", edit.Name)
	default:
		current, ok := given[edit.Name]
		if !ok {
			current = def.fallback
		}
		items, operands := splitList(current), splitList(*edit.Value)
		if edit.Op == kmsg.IncrementalAlterConfigOpAppend {
			items = distinct(append(items, operands...), func(item string) string { return item })
		} else {
			items = slices.DeleteFunc(items, func(item string) bool { return slices.Contains(operands, item) })
		}
		given[edit.Name] = strings.Join(items, ",")
	}
	return nil
}
