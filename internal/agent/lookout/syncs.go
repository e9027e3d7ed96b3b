package lookout

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"
)

const kubeProxyHealth = "http://127.0.0.1:10256/healthz"

// syncWatcher tells when kube-proxy has put its rules in place. Its health page has that time in every mode and version.
type syncWatcher struct {
	url  string
	tell func(Sighting)
	pace chan time.Duration
}

// setPace replaces one that has yet to be taken up. It must not be called concurrently.
func (s *syncWatcher) setPace(every time.Duration) {
	select {
	case <-s.pace:
	default:
	}
	s.pace <- every
}

func (s *syncWatcher) run(ctx context.Context) {
	client := &http.Client{Timeout: time.Second, Transport: &http.Transport{}}
	var last time.Time
	var every time.Duration
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case every = <-s.pace:
		case <-again:
		}
		if at, err := s.lastSync(client); err == nil && !at.Equal(last) {
			last = at
			s.tell(Sighting{At: at, Synced: true})
		}
		again = time.After(every)
	}
}

func (s *syncWatcher) lastSync(client *http.Client) (time.Time, error) {
	response, err := client.Get(s.url)
	if err != nil {
		return time.Time{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return time.Time{}, err
	}
	return parseHealth(body)
}

func parseHealth(body []byte) (time.Time, error) {
	var health struct {
		LastUpdated string
		Status      struct {
			IPv4 struct{ LastUpdated time.Time }
		}
	}
	if err := json.Unmarshal(body, &health); err != nil {
		return time.Time{}, err
	}
	// Where each family has its own time, the one at the top is only that of the answer.
	if at := health.Status.IPv4.LastUpdated; !at.IsZero() {
		return at, nil
	}
	// Older versions print a time as Go does by default, with its monotonic reading.
	stamp, _, _ := strings.Cut(health.LastUpdated, " m=")
	return time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", stamp)
}
