package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/brooklet-dev/brooklet/appliance"
)

func dataFlag(flags *pflag.FlagSet, config *appliance.Config) {
	flags.StringVar(&config.DataDir, "data", "", "the data `directory` (default: under brooklet in your data directory, a folder for each cluster and service id)")
}

// useDefaultData points a Config that names no directory at the user's.
func useDefaultData(config *appliance.Config) error {
	if config.DataDir != "" {
		return nil
	}
	dir, err := userDataDir()
	if err != nil {
		return fmt.Errorf("there is no default data directory (%w): name one with --data", err)
	}
	config.DataRoot = filepath.Join(dir, "brooklet")
	return nil
}

// userDataDir is what the standard library lacks beside os.UserCacheDir and os.UserConfigDir.
func userDataDir() (string, error) {
	switch dir := os.Getenv("XDG_DATA_HOME"); {
	case filepath.IsAbs(dir):
		return dir, nil
	case runtime.GOOS == "windows":
		return os.UserCacheDir() // LocalAppData, which does not roam
	case runtime.GOOS == "darwin":
		return os.UserConfigDir() // Application Support
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// byteSize is a flag such as 256MiB.
type byteSize int

func (s *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < humanize.MiByte || size > math.MaxInt {
		return errors.New("write a size of 1MiB or more, such as 256MiB or 4GiB")
	}
	*s = byteSize(size)
	return nil
}

func (s *byteSize) String() string { return humanize.IBytes(uint64(*s)) }
func (s *byteSize) Type() string   { return "size" }
