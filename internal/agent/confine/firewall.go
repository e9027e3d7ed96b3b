package confine

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

const (
	resolverPort = 10053
	logGroup     = 98
	// dockerResolver answers inside each node, and passes lookups on to the machine's name servers.
	dockerResolver = "127.0.0.11"
)

// hook is an iptables chain of ours, and the built-in chain that leads to it. kind's older node images have no nft.
type hook struct{ table, builtIn, chain string }

var (
	rejectForwarded = hook{"filter", "FORWARD", "KINDSOAK-FORWARD"}
	rejectOwn       = hook{"filter", "OUTPUT", "KINDSOAK-OUTPUT"}
	// When a node boots, kube-proxy inserts its filter rules above ours, and may accept packets that we would reject.
	// dropLast drops those.
	dropLast       = hook{"mangle", "POSTROUTING", "KINDSOAK-DROP"}
	queueForPolicy = hook{"mangle", "POSTROUTING", "KINDSOAK-POLICY"}
	podLookups     = hook{"nat", "PREROUTING", "KINDSOAK-POD-DNS"}
	ownLookups     = hook{"nat", "OUTPUT", "KINDSOAK-OWN-DNS"}
	masquerade     = hook{"nat", "POSTROUTING", "KINDSOAK-MASQUERADE"}

	hooks = []hook{rejectForwarded, rejectOwn, dropLast, queueForPolicy, podLookups, ownLookups, masquerade}

	exempt = fmt.Sprintf("-m owner --gid-owner %d --suppl-groups -j RETURN", ExemptGroup)
)

// install replaces the chain's rules in one step, so that nothing gets out in between.
func (h hook) install(program string, rules ...string) string {
	script := fmt.Sprintf("%s-restore --wait --noflush <<END\n*%s\n:%s - [0:0]\n", program, h.table, h.chain)
	for _, rule := range rules {
		script += fmt.Sprintf("-A %s %s\n", h.chain, rule)
	}
	const jump = "COMMIT\nEND\n%[1]s -w -t %[2]s -C %[3]s -j %[4]s 2>/dev/null || %[1]s -w -t %[2]s -I %[3]s -j %[4]s\n"
	return script + fmt.Sprintf(jump, program, h.table, h.builtIn, h.chain)
}

// RemoveScript takes the firewall down.
func RemoveScript() string {
	var script strings.Builder
	for _, program := range []string{"iptables", "ip6tables"} {
		for _, h := range hooks {
			const remove = "if %[1]s -w -t %[2]s -D %[3]s -j %[4]s 2>/dev/null; then %[1]s -w -t %[2]s -F %[4]s; fi\n"
			fmt.Fprintf(&script, remove, program, h.table, h.builtIn, h.chain)
		}
	}
	// kube-network-policies leaves its own rules behind when it is stopped.
	return script.String() + "nft delete table inet kube-network-policies 2>/dev/null || true\n" + forgetLookups
}

// forgetLookups deletes the conntrack entries for DNS, so that open sockets stop using the old name server.
const forgetLookups = "conntrack -D -p udp --orig-port-dst 53 >/dev/null 2>&1 || true\n"

// queueWorks succeeds if kube-network-policies can send packets to its queue by itself. That needs the kernel's
// nft_queue, without which it runs, but enforces nothing.
const queueWorks = "echo 'table inet kindsoak { chain probe { queue num 0; }; }' | nft --check -f - 2>/dev/null"

func firewallScript(config Config, node node) string {
	// Turn off the ICMP rate limit, or only one rejected UDP packet a second would get an error.
	script := "echo 0 >/proc/sys/net/ipv4/icmp_ratelimit\n"
	if config.Policies {
		// NFQUEUE skips the table's remaining rules, so it must run last. Chains are inserted at the top, so install it first.
		const queue = "-m addrtype ! --src-type LOCAL -m conntrack --ctstate NEW -j NFQUEUE --queue-num %d --queue-bypass"
		script += "if ! " + queueWorks + "; then\n" + queueForPolicy.install("iptables", fmt.Sprintf(queue, PolicyQueue)) + "fi\n"
	}
	script += filterScript(config, "iptables", netip.Addr.Is4)
	script += "if grep -qs . /proc/net/if_inet6; then\n" + filterScript(config, "ip6tables", netip.Addr.Is6) + "fi\n"

	// Allow the lookups of Docker's resolver, which uses the node's network namespace but not its cgroup.
	// If the kernel cannot match on cgroups, they stay blocked.
	for _, h := range []hook{dropLast, rejectOwn} {
		for _, protocol := range []string{"udp", "tcp"} {
			const rule = "iptables -w -t %s -I %s -p %s --dport 53 -m owner --uid-owner 0 -m cgroup ! --path / -j RETURN || true\n"
			script += fmt.Sprintf(rule, h.table, h.chain, protocol)
		}
	}
	var redirect []string
	for _, protocol := range []string{"udp", "tcp"} {
		const rule = "-d %s -p %s --dport 53 -j DNAT --to-destination %s:%d"
		redirect = append(redirect, fmt.Sprintf(rule, node.nameserver, protocol, node.address, resolverPort))
	}
	script += podLookups.install("iptables", redirect...) + ownLookups.install("iptables", append([]string{exempt}, redirect...)...)

	// Masquerade the pods' outbound traffic: an allowed server has no route to a pod, and a built node image does not do this.
	outward := append(inside(config, netip.Addr.Is4), fmt.Sprintf("-s %s ! -o lo -j MASQUERADE", config.Pods))
	return script + masquerade.install("iptables", outward...) + forgetLookups
}

// filterScript has the rules for one address family.
func filterScript(config Config, program string, ofFamily func(netip.Addr) bool) string {
	pass := []string{"-m conntrack --ctdir REPLY --ctstate ESTABLISHED,RELATED -j RETURN"}
	var unlogged []string
	if program == "iptables" {
		pass = append(pass, "! -d "+dockerResolver+" -o lo -j RETURN")
		// Reject traffic to a Service that kube-proxy has not programmed yet, but do not log it as egress.
		unlogged = refusals("-d " + config.Services.String() + " ")
	} else {
		pass = append(pass, "-o lo -j RETURN")
		// The runtime needs these to pull images.
		for _, discovery := range []string{"router-solicitation", "neighbour-solicitation", "neighbour-advertisement"} {
			pass = append(pass, "-p icmpv6 --icmpv6-type "+discovery+" -j RETURN")
		}
	}
	pass = append(append(pass, inside(config, ofFamily)...), allowed(config, ofFamily)...)
	logged := fmt.Sprintf("-m conntrack --ctstate NEW -m limit --limit 200/second --limit-burst 1000 -j NFLOG --nflog-group %d", logGroup)
	reject := slices.Concat(pass, unlogged, []string{logged}, refusals(""))
	return dropLast.install(program, slices.Concat([]string{exempt}, pass, []string{"-j DROP"})...) +
		rejectForwarded.install(program, reject...) +
		rejectOwn.install(program, append([]string{exempt}, reject...)...)
}

// refusals make an attempt fail at once.
func refusals(match string) []string {
	return []string{match + "-p tcp -j REJECT --reject-with tcp-reset", match + "-j REJECT"}
}

func inside(config Config, ofFamily func(netip.Addr) bool) []string {
	var rules []string
	if ofFamily(config.Pods.Addr()) {
		rules = append(rules, fmt.Sprintf("-d %s -j RETURN", config.Pods))
	}
	for _, addresses := range config.Nodes {
		for _, address := range addresses {
			if ofFamily(address) {
				rules = append(rules, fmt.Sprintf("-d %s -j RETURN", address))
			}
		}
	}
	return rules
}

func allowed(config Config, ofFamily func(netip.Addr) bool) []string {
	var rules []string
	for _, a := range config.Allowed {
		switch {
		case !ofFamily(a.Prefix.Addr()):
		case a.Port == 0:
			rules = append(rules, fmt.Sprintf("-d %s -j RETURN", a.Prefix))
		default:
			for _, protocol := range []string{"tcp", "udp"} {
				rules = append(rules, fmt.Sprintf("-d %s -p %s --dport %d -j RETURN", a.Prefix, protocol, a.Port))
			}
		}
	}
	return rules
}
