package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brooklet-dev/brooklet/appliance/connection"
	"github.com/brooklet-dev/brooklet/registry/remote"
)

// settingsFlags adds the flags that readSettings reads: how to log in to Kafka and to a registry.
func settingsFlags(flags *pflag.FlagSet) {
	flags.String("client-properties", "", "read the addresses and credentials of Kafka and its registry from this `file`")
	flags.Bool("brokers-tls", false, "use TLS to Kafka")
	flags.String("brokers-ca", "", "use TLS to Kafka, and trust the authorities in this `file`")
	flags.String("brokers-cert", "", "use mutual TLS to Kafka, with the certificate in this `file`")
	flags.String("brokers-key", "", "the `file` of that certificate's private key")
	flags.String("brokers-user", "", "log in to Kafka under this `name`, with the password in BROOKLET_BROKERS_PASSWORD or a file")
	flags.String("brokers-password-file", "", "read Kafka's password from this `file`")
	flags.String("brokers-mechanism", "", "the SASL `mechanism`: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512 (default: what the broker offers, PLAIN only over TLS)")
	flags.String("registry-user", "", "log in to the registry under this `name`, with the password in BROOKLET_REGISTRY_PASSWORD or a file")
	flags.String("registry-password-file", "", "read the registry's password from this `file`")
	flags.String("registry-ca", "", "trust the authorities in this `file` for the registry")
}

// flagText returns a flag's value, or "" if the command has no such flag.
func flagText(cmd *cobra.Command, name string) string {
	flag := cmd.Flag(name)
	if flag == nil {
		return ""
	}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return strings.Join(list.GetSlice(), ",")
	}
	return flag.Value.String()
}

// readSettings lays --client-properties over base, and the flags over both.
func readSettings(cmd *cobra.Command, base connection.Properties) (connection.Properties, error) {
	settings := connection.Properties{}
	maps.Copy(settings, base)
	if path := flagText(cmd, "client-properties"); path != "" {
		file, err := connection.ReadProperties(path)
		if err == nil && len(file) == 0 {
			err = fmt.Errorf("%s holds no settings: write them as name=value", path)
		}
		if err != nil {
			return nil, fmt.Errorf("--client-properties: %w", err)
		}
		maps.Copy(settings, file)
	}
	given := func(flag string) bool { return flagText(cmd, flag) != "" && cmd.Flag(flag).Changed }
	for flag, name := range map[string]string{
		"brokers": "bootstrap.servers", "brokers-ca": "ssl.ca.location", "brokers-cert": "ssl.certificate.location", "brokers-key": "ssl.key.location",
		"brokers-user": "sasl.username", "brokers-mechanism": "sasl.mechanism",
		"registry-url": "schema.registry.url", "registry-ca": "schema.registry.ssl.ca.location",
	} {
		if value := flagText(cmd, flag); value != "" && (given(flag) || settings[name] == "") {
			settings[name] = value
		}
	}

	useTLS, useSASL, err := settings.Security()
	if err != nil {
		return nil, err
	}
	if given("brokers-tls") {
		useTLS = flagText(cmd, "brokers-tls") == "true"
	}
	useTLS = useTLS || given("brokers-ca") || given("brokers-cert") || given("brokers-key")
	useSASL = useSASL || given("brokers-user") || given("brokers-mechanism")
	settings["security.protocol"] = connection.Protocol(useTLS, useSASL)

	password, err := readPassword(cmd, "brokers-password")
	if err != nil {
		return nil, err
	}
	settings["sasl.password"] = cmp.Or(password, settings["sasl.password"])
	if user := flagText(cmd, "registry-user"); user != "" {
		if password, err = readPassword(cmd, "registry-password"); err == nil && password == "" {
			return nil, usageError("--registry-user needs a password: set %s, or give --registry-password-file", variableOf("registry-password"))
		}
		settings["schema.registry.basic.auth.credentials.source"] = "USER_INFO"
		settings["schema.registry.basic.auth.user.info"] = user + ":" + password
	}
	return settings, err
}

// readPassword reads the file that the flag name-file gives, or else name's variable. No
// password has a flag of its own, since other users can read a process's arguments.
func readPassword(cmd *cobra.Command, name string) (string, error) {
	path := flagText(cmd, name+"-file")
	if path == "" {
		return os.Getenv(variableOf(name)), nil
	}
	password, err := connection.ReadPassword(path)
	if err == nil && password == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	if err != nil {
		return "", fmt.Errorf("--%s-file: %w", name, err)
	}
	return password, nil
}

// clientFlags adds the flags that clientSettings reads.
func clientFlags(flags *pflag.FlagSet) {
	httpLoginFlags(flags)
	settingsFlags(flags)
}

// clientSettings are readSettings for a command that may be talking to brooklet's own ports, which
// share one login and one certificate. --user and --ca-file apply where nothing more specific does.
func clientSettings(cmd *cobra.Command) (connection.Properties, error) {
	settings, err := readSettings(cmd, nil)
	if err != nil || flagText(cmd, "client-properties") != "" {
		return settings, err
	}
	user, password, err := readLogin(cmd)
	authorities := flagText(cmd, "ca-file")
	useTLS, useSASL, _ := settings.Security() // readSettings has checked it
	if !useTLS && !useSASL {
		settings["security.protocol"] = connection.Protocol(authorities != "", user != "")
		settings["ssl.ca.location"], settings["sasl.username"], settings["sasl.password"] = authorities, user, password
	}
	if user != "" {
		settings["basic.auth.user.info"] = user + ":" + password
	}
	settings["schema.registry.ssl.ca.location"] = cmp.Or(settings["schema.registry.ssl.ca.location"], authorities)
	return settings, err
}

// dialRegistry returns a client of the registry that a command with clientFlags names. It makes no request.
func dialRegistry(cmd *cobra.Command) (*remote.Client, error) {
	settings, err := clientSettings(cmd)
	if err != nil {
		return nil, err
	}
	registry, err := settings.Registry()
	if err != nil {
		return nil, err
	}
	return registry.Client()
}

// reachKafka returns how to reach the cluster that the settings name, once that has answered.
func reachKafka(cmd *cobra.Command, settings connection.Properties) (connection.Kafka, error) {
	kafka, err := settings.Kafka()
	if err != nil {
		return kafka, err
	}
	cluster, err := kafka.Check(cmd.Context())
	if err != nil {
		return kafka, statusError{statusUnreachable, err}
	}
	for _, warning := range cluster.Warnings {
		cmd.PrintErrln("warning:", warning)
	}
	return kafka, nil
}
