package lint

import (
	"fmt"
	"path"
	"slices"

	"kindsoak/internal/app/hook"
)

func brokenHooks(s subject) {
	for _, c := range s.containers() {
		handler, at := hook.PreStop(c.Container), c.at("lifecycle.preStop")
		if handler != nil && handler.Exec != nil {
			at = c.at("lifecycle.preStop.exec.command")
			if why, certain := hook.Malformed(handler.Exec.Command); why != "" {
				s.found("prestop-failed", certain, at, fmt.Sprintf("container %s: %s", c.Name, why))
			}
		}
		if sleep, _ := hook.Sleep(handler); sleep > 0 && sleep >= s.Grace() {
			s.found("prestop-exceeds-grace", true, at,
				fmt.Sprintf("container %s: the hook sleeps %g s, and the grace period is %g s",
					c.Name, sleep.Seconds(), s.Grace().Seconds()))
		}
	}
}

func delays(c container) bool {
	sleep, more := hook.Sleep(hook.PreStop(c.Container))
	return sleep > 0 || more
}

func missingDelays(s subject) {
	if len(s.services) == 0 {
		return
	}
	all := s.containers()
	othersDelay := slices.ContainsFunc(all, func(c container) bool { return !c.native && delays(c) })
	for _, c := range s.serving() {
		switch {
		case delays(c), c.native && othersDelay:
		case othersDelay && c.Name != all[0].Name:
			s.found("sidecar-exited-first", false, c.at("lifecycle"),
				fmt.Sprintf("container %s takes the traffic, and has no preStop delay while another container has", c.Name))
		default:
			s.found("stopped-while-routed", false, c.at("lifecycle"),
				fmt.Sprintf("container %s is behind the Service %s, and has no preStop delay", c.Name, s.services[0].Name))
		}
	}
}

var launchers = []string{"npm", "npx", "yarn", "pnpm", "mvn", "mvnw", "gradle", "gradlew", "sbt", "composer"}

func isLauncher(command []string) bool {
	program := path.Base(command[0])
	return slices.Contains(launchers, program) || program == "go" && slices.Contains(command, "run")
}

func wrappers(s subject) {
	for _, c := range s.containers() {
		// Most images' entrypoints hand over to their arguments.
		command, at := slices.Concat(c.Command, c.Args), c.at("command")
		if len(c.Command) == 0 {
			at = c.at("args")
		}
		script, scripted := hook.Script(command)
		switch {
		case len(command) == 0, scripted && hook.HandsOver(script):
		case scripted:
			s.found("killed-at-grace", false, at,
				fmt.Sprintf("container %s starts a shell whose script has neither exec nor trap", c.Name))
		case hook.IsShell(command[0]):
			s.found("killed-at-grace", false, at,
				fmt.Sprintf("container %s starts a shell, which passes on no signal unless its script ends with exec", c.Name))
		case isLauncher(command):
			s.found("killed-at-grace", false, at,
				fmt.Sprintf("container %s starts %s, which stays the server's parent and may not pass on the stop signal",
					c.Name, path.Base(command[0])))
		}
	}
}
