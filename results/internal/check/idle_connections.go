package check

import (
	"net/http"
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/measure"
)

// idleConnections says where the race on an idle connection was left to luck. The finding keep-alive-cut has the rest.
func idleConnections() check {
	const subject = "whether a stopping pod closes idle connections without first saying `Connection: close`"
	return check{
		subject:  subject,
		needs:    []history.Evidence{history.IdleConnections},
		optional: true,
		applies: func(header history.Header) bool {
			unreplayed := []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
			c := header.Conditions
			return slices.Contains(unreplayed, c.Method) && (c.Protocol == "http" || c.Protocol == "https")
		},
		judge: func(m *measure.Measurement, r result) {
			route := m.Header.Traits
			r.addIf(route.ViaFrontend, notTested, subject+": the frontend holds the connections to the pods")
			r.addIf(route.PerRequest && !route.ViaFrontend, notTested,
				subject+": "+route.Title+" holds the connections to the pods; --route service shows it")
		},
	}
}
