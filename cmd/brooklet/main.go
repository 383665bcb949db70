// Brooklet is Kafka, a Schema Registry and ksqlDB in one program.
package main

import (
	"os"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/cli"
)

func main() { os.Exit(cli.Main()) }
