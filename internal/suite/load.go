package suite

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"kindsoak/internal/setting"
)

// Load is what each of a cell's two streams sends.
type Load struct {
	Rate    int               `yaml:"rate"`
	Method  string            `yaml:"method"`
	Path    string            `yaml:"path"`
	Headers map[string]string `yaml:"headers"`
	Body    string            `yaml:"body"`
	Timeout time.Duration     `yaml:"timeout"`
}

// maxInFlight bounds the generator's memory and sockets when every request times out.
const maxInFlight = 10_000

func defaultLoad() Load { return Load{Rate: 50, Method: "GET", Path: "/", Timeout: 2 * time.Second} }

func (l Load) validate() error {
	for _, name := range slices.Sorted(maps.Keys(l.Headers)) {
		key := "headers." + name
		err := setting.First(
			setting.Require(httpguts.ValidHeaderFieldName(name), key, "this is not a header's name"),
			setting.Require(httpguts.ValidHeaderFieldValue(l.Headers[name]), key, "a header cannot hold line breaks or control characters"),
			setting.Require(!strings.EqualFold(name, "Connection"), key, "kindsoak sets this header, for its two connection modes"),
		)
		if err != nil {
			return err
		}
	}
	_, badPath := url.ParseRequestURI(l.Path)
	return setting.First(
		setting.Between("rate", l.Rate, 1, 2000),
		setting.OneOf("method", l.Method, "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"),
		setting.Require(badPath == nil && strings.HasPrefix(l.Path, "/"), "path", fmt.Sprintf("%q is not a path that starts with a slash", l.Path)),
		setting.Between("timeout", l.Timeout, 10*time.Millisecond, 2*time.Minute),
		setting.Require(float64(l.Rate)*l.Timeout.Seconds() <= maxInFlight, "rate", fmt.Sprintf("rate × timeout must be at most %d requests", maxInFlight)),
	)
}
