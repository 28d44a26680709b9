// Package nodelist reads lists of nodes, as HPART_NODES gives them.
package nodelist

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	scheme = "ssh://"
	// defaultPort is pocld's own default.
	defaultPort = 10998
	// maxDevices is how many devices of all nodes together a list may name.
	maxDevices = 512
)

// A Spec is a node, and which of its devices to use.
type Spec struct {
	Address
	Devices []int
}

// An Address says how a node is reached. Parse lets into User and Host nothing that a
// shell or ssh would act on: ssh itself puts both into the text of a ProxyCommand.
type Address struct {
	// SSH says that ssh starts the daemon. If not, the daemon listens on Port.
	SSH bool
	// With SSH, an empty User and a Port of 0 are left to ssh's configuration.
	User, Host string
	Port       int
}

// Name returns the host, with the port unless that is the default. It does not say how the
// node is reached, so that profiles and platform files serve either way.
func (a Address) Name() string {
	if a.Port == 0 || a.Port == defaultPort && !a.SSH {
		return a.Host
	}
	return net.JoinHostPort(a.Host, strconv.Itoa(a.Port))
}

// Entry returns the address as a list gives it.
func (a Address) Entry() string {
	switch {
	case !a.SSH:
		return a.Name()
	case a.User == "":
		return scheme + a.Name()
	}
	return scheme + a.User + "@" + a.Name()
}

// Parse reads entries of the form [ssh://[user@]]host[:port][/device[-device]], separated
// by commas or white space. Entries for one node become one Spec.
func Parse(list string) (specs []Spec, err error) {
	total := 0
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) }) {
		spec, err := parseEntry(entry)
		if err != nil {
			return nil, fmt.Errorf("node %q: %w; write ssh://[user@]host[:port][/device[-device]]", entry, err)
		}
		total += len(spec.Devices)
		if total > maxDevices {
			return nil, fmt.Errorf("the nodes have more than %d devices", maxDevices)
		}
		i := slices.IndexFunc(specs, func(s Spec) bool { return s.Name() == spec.Name() })
		if i < 0 {
			specs = append(specs, spec)
			continue
		}
		if specs[i].Address != spec.Address {
			return nil, fmt.Errorf("node %s is listed both as %s and as %s", spec.Name(), specs[i].Entry(), spec.Entry())
		}
		for _, device := range spec.Devices {
			if slices.Contains(specs[i].Devices, device) {
				return nil, fmt.Errorf("device %d of node %s is listed twice", device, spec.Name())
			}
			specs[i].Devices = append(specs[i].Devices, device)
		}
	}
	return specs, nil
}

func parseEntry(entry string) (Spec, error) {
	entry, ssh := strings.CutPrefix(entry, scheme)
	if other, _, found := strings.Cut(entry, "://"); found {
		return Spec{}, fmt.Errorf("%s:// is no way to reach a node", other)
	}
	text, devices, hasDevices := strings.Cut(entry, "/")
	address, err := parseAddress(text, ssh)
	spec := Spec{Address: address, Devices: []int{0}}
	if err == nil && hasDevices {
		spec.Devices, err = parseDevices(devices)
	}
	return spec, err
}

var (
	hostName = regexp.MustCompile(`^\w[\w.-]{0,252}$`)
	// A directory service's users have their domain in their name.
	userName = regexp.MustCompile(`^\w[\w.@+-]{0,255}$`)
)

func parseAddress(text string, ssh bool) (Address, error) {
	a := Address{SSH: ssh}
	lastPort := 65535
	if !ssh {
		a.Port = defaultPort
		lastPort -= 2 // the daemon uses the next two as well
	}
	if at := strings.LastIndex(text, "@"); at >= 0 {
		a.User = text[:at]
		text = text[at+1:]
		switch {
		case !ssh:
			return a, errors.New("a user is named only after " + scheme)
		case !userName.MatchString(a.User):
			return a, fmt.Errorf("%q is not a user name", a.User)
		}
	}
	a.Host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	if host, port, err := net.SplitHostPort(text); err == nil {
		a.Host = host
		a.Port, err = strconv.Atoi(port)
		if err != nil || a.Port < 1 || a.Port > lastPort {
			return a, fmt.Errorf("the port %q is not a number from 1 to %d", port, lastPort)
		}
	}
	if !isHost(a.Host) {
		return a, fmt.Errorf("%q is neither a host name nor an address", a.Host)
	}
	return a, nil
}

func isHost(host string) bool {
	ip, err := netip.ParseAddr(host)
	if err != nil {
		return hostName.MatchString(host)
	}
	return ip.Zone() == "" || hostName.MatchString(ip.Zone()) // netip takes any text for a zone
}

func parseDevices(text string) ([]int, error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	if firstErr != nil || lastErr != nil || first > last || last >= maxDevices {
		return nil, fmt.Errorf("%q is neither a device's number nor a range of them", text)
	}
	var devices []int
	for device := first; device <= last; device++ {
		devices = append(devices, device)
	}
	return devices, nil
}

// Equal reports whether two lists name the same devices in the same order.
func Equal(a, b []Spec) bool {
	return slices.EqualFunc(a, b, func(a, b Spec) bool { return a.Address == b.Address && slices.Equal(a.Devices, b.Devices) })
}
