package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/appliance/console"
	"github.com/brooklet-dev/brooklet/appliance/lessons"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/tutor"
)

type learnOptions struct {
	language               string
	list, exercise, forget bool
}

func newLearnCommand() *cobra.Command {
	var o learnOptions
	cmd := &cobra.Command{
		Use:   "learn [LESSON]",
		Short: "Learn Kafka, schemas and joins, in lessons that check your work",
		Long: "Learn Kafka, schemas and joins, in English or Korean. No server is needed: each lesson has its own, in memory.\n\n" +
			"LESSON is a number or a name. The console's Lessons page has the same lessons, and shares your progress.",
		Example: "  brooklet learn\n  brooklet learn --lang ko\n  brooklet learn partitioner\n  brooklet learn 3 --exercise",
		Args:    takes(0, 1),
		RunE:    o.run,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if course, err := newCourse(); err == nil && len(args) == 0 {
				for _, lesson := range course.Lessons {
					names = append(names, cobra.CompletionWithDesc(lesson.Name, lesson.Title[lessons.English]))
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.language, "lang", "", "the lessons' `language`: en or ko (default: by your locale)")
	flags.BoolVar(&o.list, "list", false, "only list the lessons, and which are done")
	flags.BoolVar(&o.exercise, "exercise", false, "go straight to the lesson's exercise")
	flags.BoolVar(&o.forget, "forget", false, "forget your progress, in LESSON or in all, and list the lessons")
	completeWith(cmd, "lang", string(lessons.English), string(lessons.Korean))
	return cmd
}

func (o *learnOptions) run(cmd *cobra.Command, args []string) error {
	language, err := o.chooseLanguage()
	if err != nil {
		return err
	}
	course, err := newCourse()
	if err != nil {
		return err
	}
	name, chosen := "", course.Lessons
	if len(args) > 0 {
		i, err := course.Find(args[0])
		if err != nil {
			return usageError("%w\n  hint: brooklet learn --list", err)
		}
		name, chosen = args[0], chosen[i:i+1]
	}
	for i := 0; o.forget && i < len(chosen); i++ {
		err = errors.Join(err, course.Forget(chosen[i]))
	}
	t := tutor.New(course, language, cmd.InOrStdin(), cmd.OutOrStdout())
	if o.list || o.forget {
		t.List()
		return err
	}
	return whileReading(cmd.Context(), func() error { return t.Teach(cmd.Context(), name, o.exercise) })
}

func (o *learnOptions) chooseLanguage() (lessons.Language, error) {
	locale := strings.ToLower(cmp.Or(o.language, os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")))
	switch {
	case locale == "ko", locale == "korean", strings.HasPrefix(locale, "ko_"), strings.HasPrefix(locale, "ko-"):
		return lessons.Korean, nil
	case o.language == "", strings.HasPrefix(locale, "en"):
		return lessons.English, nil
	}
	return "", usageError("--lang is %q: write en or ko", o.language)
}

func newCourse() (*lessons.Course, error) {
	dir, err := userDataDir()
	if err != nil {
		return nil, fmt.Errorf("there is no data directory for your progress (%w): set XDG_DATA_HOME", err)
	}
	progress := lessons.Progress{Dir: filepath.Join(dir, "brooklet", "lessons")}
	return lessons.New(lessons.Config{Tools: newLabTools, Languages: languages(), Progress: progress})
}

// newConsole is the console with its lessons. Without a place for progress, their page says so.
func newConsole(ctx context.Context, a *appliance.Appliance) http.Handler {
	course, err := newCourse()
	routes := console.Routes{"/api/lessons": func(*http.Request) (any, error) { return nil, err }}
	if err == nil {
		routes = course.Routes()
	}
	return console.NewHandlerWith(ctx, a, routes)
}
