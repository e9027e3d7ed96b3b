package choose

import (
	"cmp"
	"slices"
	"strings"

	"kindsoak/internal/manifest"
)

// UnderLoad returns the part of the application that load goes to.
func (a *App) UnderLoad() *App { return cmp.Or(a.Front, a) }

// goesThroughFrontend reports whether the chosen Service exists, and leads to other pods than the chosen workload's.
func goesThroughFrontend(apps []App, choice Choice) bool {
	behind := keep(apps, func(a App) bool { return a.Service.Name == strings.ToLower(choice.Service) })
	isChosen := func(a App) bool { return isNamed(a.Workload, choice.Workload) }
	return choice.Workload != "" && len(behind) > 0 && !slices.ContainsFunc(behind, isChosen)
}

func chooseWithFrontend(s *manifest.Set, apps []App, choice Choice) (*App, error) {
	// No load goes to the backend directly, so the user need not choose among its Services and ports.
	var backends []App
	for ways := range byWorkload(apps) {
		backends = append(backends, *preferred(ways, App.leadsToAllPods, App.Loadable, App.hasClusterIP))
	}
	backend, err := chooseAmong(s, backends, Choice{Workload: choice.Workload})
	if err != nil {
		return nil, err
	}
	if backend.Front, err = chooseAmong(s, apps, Choice{Service: choice.Service, Port: choice.Port}); err != nil {
		return nil, err
	}
	return backend, nil
}

// preferred returns the first of the apps that the tests leave.
func preferred(apps []App, tests ...func(App) bool) *App {
	return &narrow(apps, tests)[0]
}
