package history

import (
	"fmt"
	"strings"
)

// Manifests is what a verdict and its report need to know of the files of a user's own application.
type Manifests struct {
	// Workload is where the disrupted workload is written.
	Workload Place `json:"workload"`
	// Places has the field that a finding is about. Any other finding is about the Workload as a whole.
	Places map[FindingID]Place `json:"places,omitempty"`
	// Others are where the other workloads and the Jobs are written.
	Others      []Place      `json:"others,omitempty"`
	Acceptances []Acceptance `json:"acceptances,omitempty"`
	Warnings    []Warning    `json:"warnings,omitempty"`
}

// Place is a line of the manifests.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Object has the form "Deployment/web".
	Object string `json:"object,omitempty"`
}

// String returns the form "web.yaml:12: Deployment/web".
func (p Place) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Object), ": ")
}

// Acceptance is an annotation that lets a finding pass, with the requests that it explains.
type Acceptance struct {
	Place      Place     `json:"place"`
	Annotation string    `json:"annotation"`
	Finding    FindingID `json:"finding"`
	Reason     string    `json:"reason"`
}

// Warning is about the manifests themselves, rather than about what their pods did.
type Warning struct {
	Place  Place     `json:"place"`
	ID     FindingID `json:"id"`
	Text   string    `json:"text"`
	Remedy string    `json:"remedy"`
	// Accepted is the reason that an annotation gives, if one has accepted it.
	Accepted string `json:"accepted,omitempty"`
}
