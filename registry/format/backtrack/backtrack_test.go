package backtrack_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/brooklet-dev/brooklet/registry/format/backtrack"
)

func TestASearchThatOnlyWaitedGetsLonger(t *testing.T) {
	re, err := backtrack.Compile("a", time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	err = re.Search(func(re *regexp2.Regexp) error {
		if re.MatchTimeout < 8*time.Hour {
			return regexp2.ErrMatchTimeout
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAnEndlessSearchEnds(t *testing.T) {
	re, err := backtrack.Compile(`^(a+)+\1b`, 20*time.Millisecond)
	if err == nil {
		err = re.Search(func(re *regexp2.Regexp) error {
			_, err := re.MatchString(strings.Repeat("a", 60) + "cb")
			return err
		})
	}
	if !errors.Is(err, regexp2.ErrMatchTimeout) {
		t.Errorf("got %v", err)
	}
}
