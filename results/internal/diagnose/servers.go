package diagnose

import (
	"slices"
	"strings"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// server is what a server's own documentation says about stopping it.
type server struct {
	title string
	// names are those of its programs, scripts and images, without a version.
	names []string
	// proxy is set if it usually stands in front of another server.
	proxy bool
	// signal is the one on which it finishes its requests. It is empty if that takes a setting or code, whatever the signal.
	signal string
	// finish tells how to give requests time to finish. SECONDS stands for that time.
	finish string
	// cutsByDefault is set if the signal alone is not enough.
	cutsByDefault bool
	// ignores tells why it may go on after SIGTERM, and what ends it.
	ignores string
	docs    string
}

// servers has the language runtimes last, as a server that is written in one is the better match.
var servers = []server{
	{
		title: "php-fpm", names: []string{"php-fpm"}, signal: "SIGQUIT", cutsByDefault: true,
		finish: "in the [global] section of its configuration, set process_control_timeout to SECONDSs or more; " +
			"the default of 0 ends busy workers at once",
		docs: "https://www.php.net/manual/en/install.fpm.configuration.php",
	},
	{
		title: "gunicorn", names: []string{"gunicorn"}, signal: "SIGTERM",
		finish: "raise its --graceful-timeout to SECONDS or more",
		docs:   "https://docs.gunicorn.org/en/stable/settings.html#graceful-timeout",
	},
	{
		title: "Uvicorn", names: []string{"uvicorn"},
		finish: "raise its --timeout-graceful-shutdown to SECONDS or more",
		docs:   "https://www.uvicorn.org/settings/",
	},
	{
		title: "uWSGI", names: []string{"uwsgi"},
		finish:  `run it with --master and --hook-master-start "unix_signal:15 gracefully_kill_them_all"`,
		ignores: "before version 2.1 it reloads on SIGTERM unless it has --die-on-term",
		docs:    "https://uwsgi-docs.readthedocs.io/en/latest/Management.html",
	},
	{
		title: "Puma", names: []string{"puma"}, signal: "SIGTERM",
		finish: "raise worker_shutdown_timeout, and force_shutdown_after if that is set, to SECONDS or more",
		docs:   "https://github.com/puma/puma/blob/master/docs/kubernetes.md",
	},
	{
		title: "unicorn", names: []string{"unicorn", "unicorn_rails"}, signal: "SIGQUIT",
		docs: "https://github.com/defunkt/unicorn/blob/master/SIGNALS",
	},
	{
		title: "nginx", names: []string{"nginx", "nginx-unprivileged", "openresty"}, proxy: true, signal: "SIGQUIT",
		finish: "raise its worker_shutdown_timeout to SECONDSs or more",
		docs:   "https://nginx.org/en/docs/control.html",
	},
	{
		title: "Apache httpd", names: []string{"httpd", "apache"}, proxy: true, signal: "SIGWINCH",
		finish: "raise its GracefulShutdownTimeout to SECONDS or more",
		docs:   "https://httpd.apache.org/docs/2.4/stopping.html",
	},
	{
		title: "HAProxy", names: []string{"haproxy"}, proxy: true, signal: "SIGUSR1",
		finish: "raise its hard-stop-after to SECONDSs or more",
		docs:   "https://docs.haproxy.org/3.0/management.html#4",
	},
	{
		title: "Caddy", names: []string{"caddy"}, proxy: true,
		finish: "raise its global option grace_period to SECONDSs or more",
		docs:   "https://caddyserver.com/docs/caddyfile/options#grace-period",
	},
	{
		title: "Envoy", names: []string{"envoy"}, proxy: true,
		finish: "have its preStop hook POST to /drain_listeners?graceful on the admin port, and then wait SECONDS s",
		docs:   "https://www.envoyproxy.io/docs/envoy/latest/intro/arch_overview/operations/draining",
	},
	{
		title: "Java", names: []string{"java"},
		finish: "have it finish them on shutdown; in Spring Boot, with server.shutdown=graceful and a " +
			"spring.lifecycle.timeout-per-shutdown-phase of at least SECONDSs",
		docs: "https://docs.spring.io/spring-boot/reference/web/graceful-shutdown.html",
	},
	{
		title: "Node.js", names: []string{"node", "nodejs"},
		finish: "call server.close() on the signal, and exit only from its callback, with any deadline at SECONDS s or more",
		docs:   "https://nodejs.org/api/http.html#serverclosecallback",
	},
}

func (s server) isNamed(name string) bool {
	return slices.Contains(s.names, strings.TrimRight(name, "0123456789.-"))
}

func (s server) runsIn(container *lifecycle.ContainerRun) bool {
	if settings, _ := settingsOf(container); container.Programs == nil {
		return s.isNamed(settings.Image)
	}
	return slices.ContainsFunc(container.Programs, func(p history.Program) bool { return s.isNamed(p.Name) || s.isNamed(p.Script) })
}

// serverOf returns the server that a container runs, or nil if none is recognised.
func serverOf(container *lifecycle.ContainerRun) *server {
	if i := slices.IndexFunc(servers, func(s server) bool { return s.runsIn(container) }); i >= 0 {
		return &servers[i]
	}
	return nil
}

func runsProxy(container *lifecycle.ContainerRun) bool {
	return slices.ContainsFunc(servers, func(s server) bool { return s.proxy && s.runsIn(container) })
}

func runsApplicationServer(container *lifecycle.ContainerRun) bool {
	s := serverOf(container)
	return s != nil && !s.proxy
}

// subjectOf names a container and its server, as in "php-fpm in container php".
func subjectOf(container *lifecycle.ContainerRun) string {
	if s := serverOf(container); s != nil {
		return s.title + " in container " + container.Name
	}
	return "container " + container.Name
}
