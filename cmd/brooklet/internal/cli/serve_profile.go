package cli

import (
	"fmt"
	"os"
	"runtime/pprof"
)

// startProfile records where the CPU's time goes, in a new file in dir, until stop is called.
func startProfile(dir string) (stop func() error, err error) {
	file, err := os.CreateTemp(dir, "cpu-*.pprof")
	if err != nil {
		return nil, fmt.Errorf("--cpu-profiles needs a folder that exists and can be written: %w", err)
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, pprof.StartCPUProfile(file)
}
