package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/joiner/rest"
)

const defaultServer = "http://127.0.0.1:8088"

// serverFlag adds the flag that dialServer reads.
func serverFlag(cmd *cobra.Command) {
	cmd.Flags().String("server", defaultServer, "`URL` of the SQL server")
	httpLoginFlags(cmd.Flags())
}

// dialServer returns a client of the server that --server names, once that has answered.
func dialServer(cmd *cobra.Command) (*rest.Client, error) {
	client, _, err := reachServer(cmd)
	return client, err
}

func reachServer(cmd *cobra.Command) (client *rest.Client, info rest.Info, err error) {
	address := cmd.Flag("server").Value.String()
	transport, err := httpClient(cmd)
	if err != nil {
		return nil, info, err
	}
	client, err = rest.NewClient(address, transport)
	if err != nil {
		return nil, info, usageError("--server: %w", err)
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), reachTimeout)
	defer cancel()
	info, err = client.Info(ctx)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, info, unreachable("SQL server", withoutPassword(address), "--server", failure.Err)
	}
	if err != nil {
		return nil, info, fmt.Errorf("%w\n  hint: check --server; brooklet serve prints the address after \"ksqlDB\"", err)
	}
	return client, info, nil
}
