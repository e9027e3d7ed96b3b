package tune

import (
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"kindsoak/internal/app/hook"
	"kindsoak/internal/app/manifest"
)

// leastRoom is what a grace period leaves for shutting down, even if the user's left none.
const leastRoom = 5 * time.Second

type workloadPatch struct {
	Spec struct {
		Template struct {
			Spec podPatch `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

type podPatch struct {
	Grace      int64            `json:"terminationGracePeriodSeconds"`
	Containers []containerPatch `json:"containers"`
}

type containerPatch struct {
	Name      string `json:"name"`
	Lifecycle struct {
		PreStop *hookPatch `json:"preStop"`
	} `json:"lifecycle"`
}

// hookPatch has null for a mechanism that must go, since a hook may have only one.
type hookPatch map[string]json.RawMessage

// Patch is a strategic merge patch, in JSON.
type Patch []byte

// YAML returns the patch as people keep it.
func (p Patch) YAML() string {
	text, _ := yaml.JSONToYAML(p) // It was encoded here.
	return string(text)
}

// patchFor delays every ordinary container, since one that stops early may be on the requests' path.
// One that slept longer than the others still does, and the grace period keeps the time that each had for shutting down.
func patchFor(w manifest.Workload, delay time.Duration, native bool) (Patch, error) {
	var patch workloadPatch
	pod := &patch.Spec.Template.Spec
	var slept, mostExcess time.Duration
	for _, c := range w.Template.Spec.Containers {
		if own := hook.Delay(hook.PreStop(c)); own > 0 && (slept == 0 || own < slept) {
			slept = own
		}
	}
	for i, c := range w.Template.Spec.Containers {
		before := hook.PreStop(c)
		excess := max(0, min(hook.Delay(before), w.Grace())-slept).Round(time.Second)
		after, err := hook.WithDelay(before, delay+excess, native)
		if err != nil {
			return nil, manifest.Problem{
				Place: w.InPod(fmt.Sprintf("containers.%d.lifecycle.preStop", i)), Text: err.Error(),
				Remedy: "have its handler wait, and use `check`; or make it an exec hook",
			}
		}
		changed := containerPatch{Name: c.Name}
		if changed.Lifecycle.PreStop, err = replacing(before, after); err != nil {
			return nil, err
		}
		pod.Containers, mostExcess = append(pod.Containers, changed), max(mostExcess, excess)
	}
	pod.Grace = int64((delay + max(w.Grace()-slept, mostExcess+leastRoom) + time.Second - 1) / time.Second)
	return json.Marshal(patch)
}

func replacing(before, after *corev1.LifecycleHandler) (*hookPatch, error) {
	if after == nil {
		return nil, nil
	}
	patch := hookPatch{}
	for _, handler := range []*corev1.LifecycleHandler{before, after} {
		for mechanism := range patch {
			patch[mechanism] = json.RawMessage("null")
		}
		if handler == nil {
			continue
		}
		data, err := json.Marshal(handler)
		if err == nil {
			err = json.Unmarshal(data, &patch)
		}
		if err != nil {
			return nil, err
		}
	}
	return &patch, nil
}
