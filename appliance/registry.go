package appliance

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/brooklet-dev/brooklet/appliance/connection"
	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/files"
	"github.com/brooklet-dev/brooklet/registry/replica"
	"github.com/brooklet-dev/brooklet/registry/rest"
)

// RegistryConfig describes the embedded registry.
type RegistryConfig struct {
	// Defaults apply where no config is set, and FixedModes refuses every change of mode.
	Defaults   registry.Config
	FixedModes bool
	// Settings name the topic and the election, on a real cluster with a data directory.
	replica.Settings
	// AdvertisedPort is where other instances reach this one, behind a port mapping.
	AdvertisedPort uint16
	// CORS lets web pages call the registry's port alone.
	CORS CORS
}

func (a *Appliance) openRegistry() error {
	if a.config.RegistryURL != "" {
		client, err := a.outside.registry.Client()
		if err != nil {
			return err
		}
		a.schemas, a.registryURL = client.Client, a.config.RegistryURL
		return client.Check(context.Background())
	}
	if isOff(a.config.RegistryAddr) {
		return nil
	}
	// Before the topic is made, so that a refused start leaves nothing on the cluster.
	if _, err := a.config.bindAddr(Registry, a.config.RegistryAddr); err != nil {
		return err
	}
	db, err := a.openDB("registry.db")
	if err != nil {
		return err
	}
	options := registry.Options{Languages: a.config.Languages, DB: db, Defaults: a.config.Registry.Defaults, FixedModes: a.config.Registry.FixedModes}
	if a.shared() {
		return a.openReplica(options)
	}
	if a.registry, err = registry.Open(options); err != nil {
		return fmt.Errorf("open the registry: %w", err)
	}
	a.schemas = a.registry.Local()
	return nil
}

func (a *Appliance) openReplica(options registry.Options) (err error) {
	a.replica, err = replica.Open(replica.Config{
		Settings: a.config.Registry.Settings, ClientOptions: a.outside.kafka.Options(), Registry: options,
		Transport: a.config.peerTransport(), User: a.config.User, Password: a.config.Password, Logger: a.config.Logger,
	})
	if err != nil {
		return err
	}
	a.onClose(a.replica.Close)
	a.registry, a.schemas = a.replica.Registry(), a.replica.Schemas()
	if a.replica.Guest() {
		return nil
	}
	return a.outside.kafka.Allows(context.Background(), connection.Needs{Group: a.replica.Group(), Transactions: !a.config.Registry.Ineligible})
}

func (a *Appliance) serveRegistry() (err error) {
	if a.registry == nil {
		return nil
	}
	if a.registryURL, err = a.serve(Registry, a.config.RegistryAddr, a.RegistryHandler); err != nil || a.replica == nil {
		return err
	}
	port := ""
	if a.config.Registry.AdvertisedPort != 0 {
		port = strconv.Itoa(int(a.config.Registry.AdvertisedPort))
	}
	return a.replica.Join(a.advertisedURL(Registry, port))
}

// RegistryHandler returns the embedded registry's HTTP interface, with no login in front of it.
// There must be an embedded registry.
func (a *Appliance) RegistryHandler() http.Handler {
	info := rest.Info{Version: a.config.Version}
	if a.replica != nil {
		info.KafkaCluster, info.Group, info.Peers = a.outside.cluster.ID, a.replica.Group(), a.replica
	}
	return rest.NewHandler(a.registry, info)
}

// LoadSchemas registers every schema file under dir in the embedded registry. Doing so again changes nothing.
func (a *Appliance) LoadSchemas(ctx context.Context, dir string) error {
	if a.registry == nil {
		return errors.New("--schemas needs the embedded registry; for another one, use brooklet schemas")
	}
	if a.replica == nil {
		return files.LoadDir(ctx, a.registry, dir)
	}
	folder, err := files.OpenFolder(dir, true)
	if err != nil {
		return err
	}
	return folder.Load(ctx, a.replica.Register)
}
