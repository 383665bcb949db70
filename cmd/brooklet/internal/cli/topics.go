package cli

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/records"
	"github.com/brooklet-dev/brooklet/storage/words"
)

func newTopicsCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "topics", Short: "List, create, describe, change and delete topics",
		Long: "List, create, describe, change and delete topics. By itself, it lists them.",
		Example: "  brooklet topics\n  brooklet topics create orders --partitions 3\n  brooklet topics describe orders\n" +
			"  brooklet topics config orders retention.ms=86400000\n  brooklet topics delete orders",
	}
	f := newAdminFamily(root, topicNames)
	for _, cmd := range []*cobra.Command{root, {Use: "list", Short: "List the topics"}} {
		all := cmd.Flags().BoolP("all", "a", false, "also list internal topics, whose names begin with _")
		if f.command(cmd, 0, 0, func(r adminRun, _ []string) error { return r.listTopics(*all) }); cmd != root {
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(
		newTopicsCreate(f), newTopicsConfig(f),
		f.command(&cobra.Command{Use: "describe TOPIC", Short: "Show each partition's offsets and replicas"}, 1, 1, adminRun.describeTopic),
		f.command(&cobra.Command{Use: "delete TOPIC...", Short: "Delete topics, with their records"}, 1, math.MaxInt, adminRun.deleteTopics),
	)
	return root
}

func topicNames(ctx context.Context, c cluster) []string {
	topics, _ := c.ListTopics(ctx) // an error leaves none
	return topics.Names()
}

func (r adminRun) listTopics(all bool) error {
	topics, err := r.ListTopicsWithInternal(r.ctx)
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(topics.Names(), func(name string) bool { return !all && strings.HasPrefix(name, "_") })
	if len(names) == 0 {
		r.say("There are no topics yet. Make one with: brooklet topics create NAME")
		return nil
	}
	starts, ends, err := r.offsets(names...)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, name := range names {
		var count any = offsetSpan(starts[name], ends[name])
		if (kadm.ListedOffsets{"start": starts[name], "end": ends[name]}).Error() != nil {
			count = nil // one topic that is forbidden or offline does not hide the others
		}
		rows = append(rows, []any{name, len(topics[name].Partitions), topics[name].Partitions.NumReplicas(), count})
	}
	return r.out.Print([]string{"TOPIC", "PARTITIONS", "REPLICAS", "RECORDS"}, rows)
}

func (r adminRun) offsets(topics ...string) (starts, ends kadm.ListedOffsets, err error) {
	if starts, err = r.ListStartOffsets(r.ctx, topics...); err == nil {
		ends, err = r.ListEndOffsets(r.ctx, topics...)
	}
	return starts, ends, err
}

func offsetSpan(starts, ends map[int32]kadm.ListedOffset) (total int64) {
	for partition, end := range ends {
		total += end.Offset - starts[partition].Offset
	}
	return total
}

func (r adminRun) describeTopic(args []string) error {
	name := args[0]
	topics, err := r.ListTopicsWithInternal(r.ctx, name)
	starts, ends, offsetsErr := r.offsets(name)
	if err := cmp.Or(err, topics.Error(), offsetsErr, starts.Error(), ends.Error()); err != nil {
		return records.TopicError(name, err)
	}
	var rows [][]any
	for _, p := range topics[name].Partitions.Sorted() {
		rows = append(rows, []any{p.Partition, starts[name][p.Partition].Offset, ends[name][p.Partition].Offset, p.Leader, p.Replicas, p.ISR})
	}
	return r.out.Print([]string{"PARTITION", "START", "END", "LEADER", "REPLICAS", "IN_SYNC"}, rows)
}

func newTopicsCreate(f *adminFamily) *cobra.Command {
	cmd := &cobra.Command{
		Use: "create TOPIC", Short: "Create a topic",
		Example: "  brooklet topics create customers --partitions 3 --config cleanup.policy=compact",
	}
	partitions := cmd.Flags().Int32P("partitions", "p", 0, "give it `n` partitions (default: the broker's)")
	replicas := cmd.Flags().Int16("replicas", 0, "keep `n` copies (default: the broker's)")
	settings := cmd.Flags().StringArrayP("config", "c", nil, "a setting, as `name=value`; may be repeated")
	return f.command(cmd, 1, 1, func(r adminRun, args []string) error {
		changes, err := parseSettings(*settings)
		if err != nil {
			return err
		}
		configs := map[string]*string{}
		for _, change := range changes {
			configs[change.Name] = change.Value
		}
		const brokerDefault = -1
		topic, err := r.CreateTopic(r.ctx, cmp.Or(*partitions, brokerDefault), cmp.Or(*replicas, brokerDefault), configs, args[0])
		if err != nil {
			return records.TopicError(args[0], records.Explain(err, topic.ErrMessage))
		}
		r.say("Created the topic %s, with %s.", args[0], words.Count(int(topic.NumPartitions), "partition"))
		return nil
	})
}

func parseSettings(settings []string) ([]kadm.AlterConfig, error) {
	var changes []kadm.AlterConfig
	for _, setting := range settings {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, usageError("%q is no setting: write name=value, as in retention.ms=60000", setting)
		}
		changes = append(changes, kadm.AlterConfig{Op: kadm.SetConfig, Name: name, Value: &value})
	}
	return changes, nil
}

func newTopicsConfig(f *adminFamily) *cobra.Command {
	cmd := &cobra.Command{
		Use: "config TOPIC [NAME=VALUE]...", Short: "Show a topic's settings, or change some",
		Example: "  brooklet topics config orders\n  brooklet topics config orders message.timestamp.type=LogAppendTime",
	}
	reset := cmd.Flags().StringSlice("reset", nil, "give the settings with these `names` their defaults")
	return f.command(cmd, 1, math.MaxInt, func(r adminRun, args []string) error {
		changes, err := parseSettings(args[1:])
		if err != nil {
			return err
		}
		for _, name := range *reset {
			changes = append(changes, kadm.AlterConfig{Op: kadm.DeleteConfig, Name: name})
		}
		if changes == nil {
			return r.showSettings(args[0])
		}
		responses, err := r.AlterTopicConfigs(r.ctx, changes, args[0])
		for _, response := range responses {
			err = cmp.Or(err, records.Explain(response.Err, response.ErrMessage))
		}
		if err != nil {
			return records.TopicError(args[0], err)
		}
		r.say("Changed %s of %s.", words.Count(len(changes), "setting"), args[0])
		return nil
	})
}

func (r adminRun) showSettings(topic string) error {
	described, err := r.DescribeTopicConfigs(r.ctx, topic)
	var rows [][]any
	for _, resource := range described {
		err = cmp.Or(err, resource.Err)
		slices.SortFunc(resource.Configs, func(a, b kadm.Config) int { return cmp.Compare(a.Key, b.Key) })
		for _, config := range resource.Configs {
			setBy := "default"
			if config.Source == kmsg.ConfigSourceDynamicTopicConfig {
				setBy = "topic"
			}
			rows = append(rows, []any{config.Key, config.Value, setBy})
		}
	}
	if err != nil {
		return records.TopicError(topic, err)
	}
	return r.out.Print([]string{"NAME", "VALUE", "SET_BY"}, rows)
}

func (r adminRun) deleteTopics(names []string) error {
	for _, name := range names {
		if _, err := r.DeleteTopic(r.ctx, name); err != nil {
			return records.TopicError(name, err)
		}
		r.say("Deleted the topic %s.", name)
	}
	return nil
}
