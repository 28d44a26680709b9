package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/internal/plaintext"
)

const (
	profileFormat  = "hpart-profile"
	profileVersion = 1
)

// A Profile is what `hpart calibrate` measured on a machine. A nil Profile has
// measured nothing.
type Profile struct {
	Devices []Calibration `json:"devices"`
	Cluster *Cluster      `json:"cluster,omitempty"`
}

// An Identity names a device from one run to the next.
type Identity struct {
	Name string `json:"name"`
	// Node is the address of a device on another machine, or "".
	Node     string `json:"node,omitempty"`
	Platform string `json:"platform"`
	Driver   string `json:"driver"`
}

// Native reports whether the device is a CPU that runs native code. Under its OpenCL
// driver the same CPU has another Identity, and so other rates.
func (id Identity) Native() bool { return id.Platform == abi.Platform }

// A Calibration is one device, as it was when its Rates were measured.
type Calibration struct {
	Identity
	Device
	Recorded time.Time `json:"recorded,omitzero"`
	// Doubt, which Profile.Describe sets, says why the rates may not be the device's.
	Doubt string `json:"-"`
}

// poclPrefix is what PoCL puts before a processor's name. It changes between releases.
var poclPrefix = regexp.MustCompile(`^(cpu-minimal|cpu|pthread|basic)-([a-z0-9_.]+-)*`)

// isHardware reports whether c was measured on this piece of hardware, under
// whatever driver and limit on threads.
func (c *Calibration) isHardware(id Identity, d *Device) bool {
	plain := func(name string) string {
		return strings.Join(strings.Fields(poclPrefix.ReplaceAllString(name, "")), " ")
	}
	return c.Type == d.Type && c.Node == id.Node && c.Platform == id.Platform &&
		(c.Name == id.Name || strings.EqualFold(plain(c.Name), plain(id.Name)))
}

// distance is 0 if c was measured with as many cores and in the same memory as d has.
func (c *Calibration) distance(d *Device) float64 {
	distance := math.Abs(math.Log(c.units()/d.units())) + math.Abs(math.Log(c.cores()/d.cores()))
	if c.HostMemory != d.HostMemory {
		distance += 100
	}
	return distance
}

// unknownNode is what a device on another machine is taken to have until it is
// calibrated: gigabit Ethernet.
var unknownNode = Rates{Pinned: 1e8, Ordinary: 1e8, Latency: 1e-3, Transfer: 5e-4}

// simulator is what Oclgrind, an interpreter that calls itself a GPU, is taken to have.
// Its clock of 1 MHz does not tell, since drivers of real GPUs report that too.
var simulator = Rates{Flops: 1e6, Memory: 1e6, Latency: 1e-3}

// Describe returns a device with its rates. They come from the nearest calibration
// of the same hardware, even one under an earlier driver or with other cores, since
// that still says more than a guess does.
func (p *Profile) Describe(id Identity, d Device) Calibration {
	described := Calibration{Identity: id, Device: d}
	c := p.nearest(id, d)
	if c == nil {
		described.Doubt = "not calibrated"
		if id.Node != "" {
			described.Rates = unknownNode
		} else if id.Platform == "Oclgrind" {
			described.Rates = simulator
		}
		return described
	}
	described.Rates = c.ratesFor(d)
	described.Recorded = c.Recorded
	switch {
	case c.Driver != id.Driver:
		described.Doubt = "calibrated under the driver " + c.Driver
	case c.HostMemory != d.HostMemory:
		described.Doubt = "calibrated on other memory"
	case c.distance(&d) > 0:
		described.Doubt = "calibrated with another number of cores"
	}
	// Other cores fill up, and have caches, at other sizes.
	described.Speeds = nil
	if c.units() == d.units() && c.HostMemory == d.HostMemory {
		described.Speeds = c.Speeds
	}
	return described
}

func (p *Profile) nearest(id Identity, d Device) *Calibration {
	if p == nil {
		return nil
	}
	var best *Calibration
	for i := range p.Devices {
		c := &p.Devices[i]
		if c.isHardware(id, &d) && (best == nil || c.distance(&d) < best.distance(&d)) {
			best = c
		}
	}
	return best
}

// ratesFor returns the rates, scaled to a device that has other cores now.
// Arithmetic goes with the compute units. Memory and staging copies go with the
// root of the cores: somewhere between a few and all of them, they saturate.
func (c *Calibration) ratesFor(d Device) Rates {
	r, units := c.Rates, d.units()/c.units()
	r.Flops = r.Flops * units
	r.FlatFlops = r.FlatFlops * units
	r.Specials = r.Specials * units
	r.Memory *= math.Sqrt(units)
	if d.HostMemory {
		return Rates{Flops: r.Flops, FlatFlops: r.FlatFlops, Specials: r.Specials, Memory: r.Memory, Latency: r.Latency}
	}
	staged := func(rate, pinned float64) float64 {
		if c.Node != "" { // the network is the limit
			return rate
		}
		return min(rate*math.Sqrt(d.cores()/c.cores()), max(rate, pinned))
	}
	r.Ordinary = staged(r.Ordinary, r.Pinned)
	r.OrdinaryDown = staged(r.OrdinaryDown, r.PinnedDown)
	r.OrdinaryBoth = staged(r.OrdinaryBoth, r.PinnedBoth)
	return r
}

// Add puts in a calibration, in place of those that it outdates: the same
// hardware with the same cores, or under another driver.
func (p *Profile) Add(c Calibration) {
	p.Devices = append(slices.DeleteFunc(p.Devices, func(old Calibration) bool {
		return old.isHardware(c.Identity, &c.Device) && (old.Driver != c.Driver || old.distance(&c.Device) == 0)
	}), c)
}

type profileFile struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	*Profile
}

// Encode returns the contents of a profile file: JSON that people may edit.
func (p *Profile) Encode() ([]byte, error) {
	stored := *cmp.Or(p, &Profile{})
	// Earlier releases read the same file, and refuse a key that they do not know.
	stored.Devices = slices.Clone(stored.Devices)
	for i := range stored.Devices {
		d := &stored.Devices[i]
		d.Lanes = 0
		d.Vendor = ""
		d.UnifiedMemory = false
	}
	data, err := json.MarshalIndent(profileFile{profileFormat, profileVersion, &stored}, "", "  ")
	return append(data, '\n'), err
}

// LoadProfile reads a profile file.
func LoadProfile(path string) (*Profile, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the profile: %w", path, err)
	}
	p, err := decodeProfile(data)
	if errors.Is(err, ErrNewerProfile) {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w; `hpart calibrate` writes a new one", path, err)
	}
	return p, nil
}

// ErrNewerProfile is wrapped by the error for a profile from a later release.
var ErrNewerProfile = errors.New("the profile is from a later hpart")

func decodeProfile(data []byte) (*Profile, error) {
	data, err := trimText(data)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, errors.New("the profile is empty")
	}
	f := profileFile{Profile: &Profile{}}
	switch err := json.Unmarshal(data, &f); {
	case f.Format == profileFormat && f.Version > profileVersion:
		return nil, fmt.Errorf("%w: it has version %d, and this one reads up to %d", ErrNewerProfile, f.Version, profileVersion)
	case err != nil && bytes.Contains(data, []byte(`"`+profileFormat+`"`)):
		return nil, fmt.Errorf("the profile is truncated or damaged: %w", plaintext.ExplainJSON(data, err))
	case err != nil || f.Format != profileFormat || f.Version < 1:
		return nil, errors.New("not an hpart profile")
	}
	// People edit the file, and a misspelt rate would quietly become a guess.
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&profileFile{Profile: &Profile{}}); err != nil {
		return nil, fmt.Errorf("the profile has an %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	for _, c := range f.Devices {
		if err := cmp.Or(c.Rates.Check(), c.Speeds.Check()); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	if err := f.Cluster.Check(); err != nil {
		return nil, err
	}
	return f.Profile, nil
}

// ProfilePath returns where this machine's profile is kept: the file that
// HPART_PROFILE names, or else hpart/profile.json in the user's configuration folder.
func ProfilePath() (string, error) {
	if path := os.Getenv("HPART_PROFILE"); path != "" && !env.IsOff(path) && !env.IsOn(path) {
		return path, nil
	}
	return configPath("profile")
}

// FindProfile returns the profile at ProfilePath. It returns nil if the machine has
// none, or if HPART_PROFILE is "off".
func FindProfile() (*Profile, error) {
	path := os.Getenv("HPART_PROFILE")
	if path == "" || env.IsOn(path) {
		path = installed("profile")
	}
	if path == "" || env.IsOff(path) {
		return nil, nil
	}
	return LoadProfile(path)
}
