package suite

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"kindsoak/internal/agent/load"
	"kindsoak/internal/base/secret"
	"kindsoak/internal/base/setting"
	"kindsoak/workloads"
)

var grpcMethod = regexp.MustCompile(`^/[\w.]+/\w+$`)

// guessProtocol returns the protocol that the port suggests, unless the user's request cannot be made in it.
func (v *variant) guessProtocol() load.Protocol {
	named, l := v.App.UnderLoad().Protocol(), v.Load
	fits := l.TargetsFile == "" && l.JourneyFile == ""
	switch named.Family() {
	case load.GRPC:
		isCall := (!v.Given("load.method") || l.Method == http.MethodPost) && l.header().Get("Content-Type") == ""
		fits = fits && isCall && (!v.Given("load.path") || grpcMethod.MatchString(l.Path))
	case load.WebSocket:
		fits = fits && l.Method == http.MethodGet
	default:
	}
	if !fits {
		return v.App.UnderLoad().HTTPProtocol()
	}
	return named
}

// applyProtocol gives gRPC its own defaults.
func (v *variant) applyProtocol() {
	if v.Load.Protocol.Family() != load.GRPC {
		return
	}
	if !v.Given("load.method") {
		v.Load.Method = http.MethodPost
	}
	if !v.Given("load.path") {
		v.Load.Path, v.Load.otherPaths, v.Load.probed, v.Load.guessed = load.HealthCheck, nil, nil, false
	} else if !strings.HasPrefix(v.Load.Path, "/") {
		v.Load.Path = "/" + v.Load.Path // As gRPC's own tools write a method.
	}
}

// validateProtocol refuses a request that the protocol cannot make.
func (l Load) validateProtocol() error {
	targets, _ := l.Targets()
	for _, target := range targets {
		var err error
		switch l.Protocol.Family() {
		case load.GRPC:
			const notAMethod = "%q is not a gRPC method, which has the form /package.Service/Method"
			err = setting.First(
				setting.Require(target.Method == http.MethodPost, "method", "a gRPC call is a POST: the path names its method"),
				setting.Require(grpcMethod.MatchString(target.Path), "path", fmt.Sprintf(notAMethod, secret.HideQuery(target.Path))),
				setting.Require(len(target.Body) == 0 || json.Valid(target.Body), "body", "a gRPC message is given as JSON"),
			)
		case load.WebSocket:
			err = setting.Require(target.Method == http.MethodGet, "method", "a WebSocket's handshake is a GET")
		default:
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// validateSpoken refuses a protocol that a built-in application does not speak.
func (w Workload) validateSpoken() error {
	protocol := w.Load.Protocol
	switch {
	case w.App != nil, protocol == load.HTTP:
		return nil
	case w.Spec.App != workloads.Target:
		return setting.Require(false, "load.protocol", fmt.Sprintf("the built-in %s speaks only http", w.Spec.App))
	}
	const spoken = "the target server speaks http, grpc, websocket and sse: only manifests can speak another protocol"
	return setting.Require(protocol == protocol.Family(), "load.protocol", spoken)
}
