package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kindsoak/internal/install"
	"kindsoak/internal/manifest/choose"
	"kindsoak/internal/suite"
)

// textFlags each stand for a key of a suite.
var textFlags = []struct{ name, key, usage string }{
	{"workload", "select.workload", "the `name` of the Deployment, StatefulSet or DaemonSet to disrupt, if there are several"},
	{"service", "select.service", "the `name` of the Service that load goes to; to test a backend through its frontend, name the frontend's Service here and the backend in --workload"},
	{"port", "select.port", "the Service's `port`, by name or number, if it has several"},
	{"path", "load.path", "the `path` to request (default: /; if that fails, a path from an Ingress or a probe); " +
		"for grpc, /package.Service/Method (default: the health check)"},
	{"protocol", "load.protocol", "the `protocol`: http, https, h2, h2c, grpc, websocket or sse; for TLS also grpc-tls, " +
		"websocket-tls or sse-tls (default: inferred from the port and the probes)"},
	{"method", "load.method", "the request's `method` (default GET)"},
	{"body", "load.body", "the `text` of the request's body; for grpc, JSON; for websocket, the first message"},
	{"targets", "load.targets", "a `file` of vegeta targets, in place of --path and --method"},
	{"expect-status", "load.expectStatus", "the `status` that each answer must have, after redirects (default: any below 400)"},
	{"expect-body", "load.expectBody", "`text` that each answer must contain, after redirects"},
	{"journey", "load.journey", "a `file` that lists one user's requests in order, and how to verify that the writes were saved; replaces --path"},
	{"rate", "load.rate", "the `number` of requests a second on new connections; as many go on reused ones; 20 with --journey (default 50)"},
	{"timeout", "load.timeout", "the `duration` after which a request has failed (default 2s)"},
	{"route-lag", "routeLag", "the `duration` for which your production load balancer or Ingress keeps sending to a deleted pod " +
		"(default: the documented delay of the controller or cloud that the manifests name)"},
}

// application is the flags that check and tune share.
type application struct {
	files, old                    manifestFiles
	all, noRollback               bool
	routes, headers, sets, egress []string
	commands                      choose.Commands
	// found is what --install was seen to install, where no manifests say.
	found install.Found
	flags *pflag.FlagSet
}

func (a *application) addFlags(cmd *cobra.Command) {
	a.files.addTo(cmd)
	a.flags = pflag.NewFlagSet("", pflag.ContinueOnError)
	a.files.addChartFlagsTo(a.flags)
	a.addSetupFlags(a.flags)
	for _, flag := range textFlags {
		a.flags.String(flag.name, "", flag.usage)
	}
	a.flags.StringSliceVar(&a.routes, "route", nil, "the `routes` by which requests reach the pods: service, ingress, gateway, load-balancer "+
		"or router (an HAProxy that reloads periodically); by default, what the manifests have")
	a.flags.StringArrayVarP(&a.headers, "header", "H", nil, "a `header` of the form 'Name: value' (repeatable)")
	a.flags.StringArrayVar(&a.egress, "allow-egress", nil,
		"a `destination` outside the cluster that the application may reach: HOST[:PORT], a CIDR, or all (repeatable)")
	a.flags.StringArrayVar(&a.sets, "set", nil, "any setting of a suite file as `KEY=VALUE`, such as router.reload=2s or cluster.workers=3 (repeatable)")
	cmd.Flags().AddFlagSet(a.flags)
}

// addForCheck adds the flags that bring in more workloads or a second release.
func (a *application) addForCheck(cmd *cobra.Command) {
	a.flags.BoolVar(&a.all, "all", false, "check every workload in turn, also those without a Service")
	a.old.addOldTo(a.flags)
	a.addReleaseCommandFlags(a.flags)
	a.flags.BoolVar(&a.noRollback, "no-rollback", false, "test only the upgrade, and not a rollback after it")
	cmd.Flags().AddFlagSet(a.flags)
}

// settings returns the defaults, overridden by the flags.
func (a *application) settings(defaults ...suite.Setting) ([]suite.Setting, error) {
	settings := defaults
	for _, flag := range textFlags {
		if given := a.flags.Lookup(flag.name); given.Changed {
			settings = append(settings, suite.Text(flag.key, given.Value.String()))
		}
	}
	if a.flags.Changed("route") {
		settings = append(settings, suite.List("routes", a.routes))
	}
	settings = append(settings, suite.List("allowEgress", a.egress))
	var headers []string
	for _, header := range a.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("write a header as --header 'Name: value'")
		}
		headers = append(headers, strings.TrimSpace(name), strings.TrimSpace(value))
	}
	settings = append(settings, suite.Map("load.headers", headers))
	for _, text := range a.sets {
		setting, err := suite.ParseSetting(text)
		if err != nil {
			return nil, fmt.Errorf("--set %w", err)
		}
		settings = append(settings, setting)
	}
	return settings, nil
}
