package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/appliance/connection"
	"github.com/brooklet-dev/brooklet/registry/replica"
)

// embeddedRegistryFlags adds the flags of the embedded registry.
func embeddedRegistryFlags(flags *pflag.FlagSet, config *appliance.RegistryConfig) {
	flags.StringVar((*string)(&config.Defaults.Level), "compatibility", "BACKWARD", "the registry's compatibility `level` where none is set")
	flags.StringVar(&config.Topic, "registry-topic", replica.DefaultTopic, "the `topic` that holds the schemas on a real cluster")
	flags.IntVar(&config.Replicas, "registry-replicas", 3, "create that topic with `n` replicas, or as many as there are brokers")
	flags.StringVar(&config.Group, "registry-group", "", "elect the leader in this `group`, and write to the topic even if another registry made it")
	flags.VarPF(opposite{&config.Ineligible}, "leader-eligibility", "", "whether this instance's registry may lead").NoOptDefVal = "true"
	flags.BoolVar(&config.Sticky, "leader-sticky", false, "let the registry's leader stay when others join")
	flags.Uint16Var(&config.AdvertisedPort, "registry-advertised-port", 0, "the `port` at which other instances reach the registry, behind a port mapping")
}

// opposite is a switch that sets a field to the opposite of its value.
type opposite struct{ field *bool }

func (o opposite) Set(text string) error {
	value, err := parseSwitch(text)
	*o.field = !value
	return err
}

func (o opposite) String() string { return strconv.FormatBool(o.field != nil && !*o.field) }
func (o opposite) Type() string   { return "bool" }

func parseSwitch(text string) (bool, error) {
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, errors.New("write true or false")
	}
	return value, nil
}

const confluentPrefix = "SCHEMA_REGISTRY_"

// confluentVariables are those that configure Confluent's image, without their prefix.
type confluentVariables map[string]string

func readConfluentVariables(environment []string) confluentVariables {
	// Kubernetes sets these for a Service named schema-registry, and clients use URL.
	unrelated := regexp.MustCompile(`^(URL$|(\w+_)?(SERVICE_(HOST|PORT)|PORT_\d)|PORT$)`)
	variables := confluentVariables{}
	for _, entry := range environment {
		entry, found := strings.CutPrefix(entry, confluentPrefix)
		if name, value, _ := strings.Cut(entry, "="); found && !unrelated.MatchString(name) {
			// A compose file's list of variables keeps the quotes that people put around a value.
			variables[name] = regexp.MustCompile(`^"([^"]*)"$|^'([^']*)'$`).ReplaceAllString(strings.TrimSpace(value), "$1$2")
		}
	}
	return variables
}

// apply sets what the variables say and neither a flag nor a BROOKLET_* variable has said. It
// returns the settings for Kafka's clients, and the names of the variables that mean nothing here.
func (v confluentVariables) apply(flags *pflag.FlagSet, config *appliance.Config) (client connection.Properties, ignored []string, err error) {
	toFlag := func(name string) func(string) error {
		return func(value string) error {
			if flags.Changed(name) {
				return nil
			}
			return flags.Set(name, value)
		}
	}
	toSwitch := func(field **bool) func(string) error {
		return func(text string) (err error) {
			*field = new(false)
			**field, err = parseSwitch(text)
			return err
		}
	}
	toList := func(field *[]string) func(string) error {
		return func(text string) error {
			*field = strings.Fields(strings.ReplaceAll(text, ",", " "))
			return nil
		}
	}
	own := &config.Registry
	for _, variable := range []struct {
		name string
		set  func(string) error
	}{ // where two set one flag, the first wins
		{"LISTENERS", func(urls string) error {
			addr, err := listenerAddr(urls, config.TLS != nil)
			return cmp.Or(err, toFlag("registry-addr")(addr))
		}},
		{"HOST_NAME", toFlag("advertised-host")},
		{"HOST_PORT", toFlag("registry-advertised-port")},
		{"KAFKASTORE_TOPIC", toFlag("registry-topic")},
		{"KAFKASTORE_TOPIC_REPLICATION_FACTOR", toFlag("registry-replicas")},
		{"SCHEMA_REGISTRY_GROUP_ID", toFlag("registry-group")},
		{"MASTER_ELIGIBILITY", toFlag("leader-eligibility")},
		{"LEADER_ELIGIBILITY", toFlag("leader-eligibility")},
		{"LEADER_ELECTION_STICKY", toFlag("leader-sticky")},
		{"AVRO_COMPATIBILITY_LEVEL", toFlag("compatibility")},
		{"SCHEMA_COMPATIBILITY_LEVEL", toFlag("compatibility")},
		{"MODE_MUTABILITY", opposite{&own.FixedModes}.Set},
		{"SCHEMA_VALIDATE_NEW_SCHEMAS", toSwitch(&own.Defaults.ValidateNewSchemas)},
		{"SCHEMA_VALIDATE_FIELDS", toSwitch(&own.Defaults.ValidateFields)},
		{"ACCESS_CONTROL_ALLOW_ORIGIN", toList(&own.CORS.Origins)},
		{"ACCESS_CONTROL_ALLOW_METHODS", toList(&own.CORS.Methods)},
		{"ACCESS_CONTROL_ALLOW_HEADERS", toList(&own.CORS.Headers)},
	} {
		if value := v[variable.name]; value != "" {
			if err := variable.set(value); err != nil {
				return nil, nil, fmt.Errorf("%s%s is %q: %w", confluentPrefix, variable.name, value, err)
			}
		}
		delete(v, variable.name)
	}

	client = connection.Properties{}
	forClients := regexp.MustCompile(`^KAFKASTORE_(BOOTSTRAP_SERVERS|SECURITY_PROTOCOL|SASL_\w+|SSL_\w+)$`)
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if match := forClients.FindStringSubmatch(name); match != nil {
			client[strings.NewReplacer("___", "-", "__", "_", "_", ".").Replace(strings.ToLower(match[1]))] = v[name]
		} else {
			ignored = append(ignored, confluentPrefix+name)
		}
	}
	return client, ignored, nil
}

// listenerAddr returns the address of a listener such as http://0.0.0.0:8081.
func listenerAddr(listener string, hasTLS bool) (string, error) {
	u, err := url.Parse(strings.TrimRight(listener, ", "))
	switch {
	case strings.Count(listener, "://") > 1:
		return "", errors.New("the registry has one port, so name one listener")
	case err != nil || u.Port() == "" || u.Scheme != "http" && u.Scheme != "https":
		return "", errors.New("write it as http://0.0.0.0:8081")
	case u.Scheme == "https" && !hasTLS:
		return "", errors.New("https needs a certificate and its key, as PEM files in BROOKLET_TLS_CERT and BROOKLET_TLS_KEY")
	}
	return net.JoinHostPort(cmp.Or(u.Hostname(), "0.0.0.0"), u.Port()), nil
}
