package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/records"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
)

func newGroupsCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "groups", Short: "Show consumer groups and their lag; move or delete their offsets",
		Long:    "Show consumer groups and their lag; move or delete their offsets. By itself, it lists them.",
		Example: "  brooklet groups\n  brooklet groups describe billing\n  brooklet groups reset billing --to start",
	}
	f := newAdminFamily(root, groupNames)
	root.AddCommand(
		f.command(&cobra.Command{Use: "list", Short: "List the groups"}, 0, 0, adminRun.listGroups),
		f.command(&cobra.Command{Use: "describe GROUP", Short: "Show each partition's offset, lag and member"}, 1, 1, adminRun.describeGroup),
		f.command(&cobra.Command{Use: "delete GROUP...", Short: "Delete groups, with their offsets"}, 1, math.MaxInt, adminRun.deleteGroups),
		newGroupsReset(f),
	)
	return f.command(root, 0, 0, adminRun.listGroups)
}

func groupNames(ctx context.Context, c cluster) []string {
	groups, _ := c.ListGroups(ctx) // an error leaves none
	return slices.DeleteFunc(groups.Groups(), func(name string) bool { return render.Line(name) != name })
}

func (r adminRun) listGroups([]string) error {
	listed, err := r.ListGroups(r.ctx)
	if err != nil {
		return err
	}
	if len(listed) == 0 {
		r.say("There are no groups yet. Start one with: brooklet consume TOPIC --group NAME")
		return nil
	}
	lags, err := r.Lag(r.ctx, listed.Groups()...)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, group := range listed.Sorted() {
		row := []any{group.Group, group.State, nil, nil}
		if lag, ok := lags[group.Group]; ok && lag.Error() == nil {
			row[2], row[3] = len(lag.Members), lag.Lag.Total()
		}
		rows = append(rows, row)
	}
	return r.out.Print([]string{"GROUP", "STATE", "MEMBERS", "LAG"}, rows)
}

func (r adminRun) lag(group string) (kadm.DescribedGroupLag, error) {
	lags, err := r.Lag(r.ctx, group)
	lag := lags[group]
	if err = cmp.Or(err, lag.Error()); err == nil && lag.State == "Dead" { // how older brokers say it
		err = kerr.GroupIDNotFound
	}
	return lag, groupError(group, err)
}

func groupError(group string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.GroupIDNotFound):
		return fmt.Errorf("there is no group %s\n  hint: brooklet groups lists them", group)
	case errors.Is(err, kerr.NonEmptyGroup), errors.Is(err, kerr.UnknownMemberID):
		return fmt.Errorf("the group %s has members: stop its consumers first", group)
	}
	return fmt.Errorf("group %s: %w", group, err)
}

func (r adminRun) describeGroup(args []string) error {
	group, err := r.lag(args[0])
	if err != nil {
		return err
	}
	known := func(n int64) any {
		if n < 0 {
			return nil
		}
		return n
	}
	var rows [][]any
	for _, lag := range group.Lag.Sorted() {
		member := ""
		if lag.Member != nil {
			member = lag.Member.MemberID
		}
		rows = append(rows, []any{lag.Topic, lag.Partition, known(lag.Commit.At), known(lag.End.Offset), known(lag.Lag), member})
	}
	return r.out.Print([]string{"TOPIC", "PARTITION", "OFFSET", "END", "LAG", "MEMBER"}, rows)
}

func newGroupsReset(f *adminFamily) *cobra.Command {
	cmd := &cobra.Command{
		Use: "reset GROUP --to POSITION", Short: "Move the offsets of a group that has no members",
		Example: "  brooklet groups reset billing --to start\n  brooklet groups reset billing --to 1h --topic orders --dry-run",
	}
	var to records.Position
	cmd.Flags().Var(&to, "to", "where to move to in each partition: "+positionHelp)
	topics := cmd.Flags().StringSlice("topic", nil, "move only the offsets of these `topics`")
	dryRun := cmd.Flags().Bool("dry-run", false, "show the new offsets, and change nothing")
	completeWith(cmd, "to", "start", "end")
	return f.command(cmd, 1, 1, func(r adminRun, args []string) error {
		if to.String() == "" {
			return usageError("add --to with %s", positionHelp)
		}
		return r.resetGroup(args[0], *topics, to, *dryRun)
	})
}

func (r adminRun) resetGroup(name string, topics []string, to records.Position, dryRun bool) error {
	group, err := r.lag(name)
	if err != nil {
		return err
	}
	if topics == nil {
		topics = slices.Sorted(maps.Keys(group.Lag))
	}
	var moved kadm.Offsets
	var rows [][]any
	for _, topic := range topics {
		offsets, _, err := to.Offsets(r.ctx, r.Client, topic)
		if err != nil {
			return err
		}
		for _, partition := range slices.Sorted(maps.Keys(offsets)) {
			var before any
			if lag, ok := group.Lag.Lookup(topic, partition); ok && lag.Commit.At >= 0 {
				before = lag.Commit.At
			}
			moved.AddOffset(topic, partition, offsets[partition], -1)
			rows = append(rows, []any{topic, partition, before, offsets[partition]})
		}
	}
	if dryRun {
		r.say("Nothing was changed.")
	} else if committed, err := r.CommitOffsets(r.ctx, name, moved); cmp.Or(err, committed.Error()) != nil {
		return groupError(name, cmp.Or(err, committed.Error()))
	}
	return r.out.Print([]string{"TOPIC", "PARTITION", "BEFORE", "AFTER"}, rows)
}

func (r adminRun) deleteGroups(names []string) error {
	for _, name := range names {
		if _, err := r.DeleteGroup(r.ctx, name); err != nil {
			return groupError(name, err)
		}
		r.say("Deleted the group %s.", name)
	}
	return nil
}
