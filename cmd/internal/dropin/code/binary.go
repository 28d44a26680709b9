package code

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/compiler/artifact"
)

// A binary is the mark, a storedModule as JSON, their SHA-256, and the mark again. With a mark
// at each end, one that is damaged is still known not to be a driver's.
const (
	binaryMark    = "\x7fhpart program\n"
	binaryVersion = 1
)

// Texts are stored as bytes, since a source need not be UTF-8.
type storedModule struct {
	Version     int          `json:"version"`
	Type        uint32       `json:"type"`
	Units       []storedUnit `json:"units"`
	Linked      bool         `json:"linked,omitempty"`
	LinkOptions []byte       `json:"link_options,omitempty"`
	Artifact    []byte       `json:"artifact,omitempty"`
	Refusal     string       `json:"refusal,omitempty"`
	Driver      []byte       `json:"driver,omitempty"`
}

type storedUnit struct {
	Source  []byte `json:"source,omitempty"`
	Options []byte `json:"options,omitempty"`
	// Headers has each one's name and text.
	Headers [][2][]byte `json:"headers,omitempty"`
	Binary  []byte      `json:"binary,omitempty"`
}

// Binary returns the module in the form that Load reads.
func (m *Module) Binary() []byte {
	m.encoding.Do(func() {
		s := storedModule{Version: binaryVersion, Type: m.Type, Linked: m.Linked, LinkOptions: []byte(m.LinkOptions), Refusal: m.Refusal}
		for _, u := range m.Units {
			stored := storedUnit{Source: []byte(u.Source), Options: []byte(u.Options), Binary: u.Binary}
			for _, h := range u.Headers {
				stored.Headers = append(stored.Headers, [2][]byte{[]byte(h.Name), []byte(h.Text)})
			}
			s.Units = append(s.Units, stored)
		}
		if m.Artifact != nil {
			s.Artifact = artifact.Encode(m.Artifact)
		} else if built, err := m.OnDriver(); err == nil {
			s.Driver = built.Binary()
		}
		text, _ := json.Marshal(s) // it holds nothing that JSON lacks
		m.encoded = append(seal(append([]byte(binaryMark), text...)), binaryMark...)
	})
	return m.encoded
}

var errForeign = errors.New("the program gave a driver's binary, not source")

// Load reads a binary of the drop-in's or of the driver's. Its error is cl.InvalidBinary.
func (b *Builder) Load(binary []byte) (*Module, error) {
	mark := []byte(binaryMark)
	if !bytes.HasPrefix(binary, mark) && !bytes.HasSuffix(binary, mark) && !bytes.HasPrefix(mark, binary) {
		return b.loadForeign(slices.Clone(binary))
	}
	sealed, ended := bytes.CutSuffix(binary, mark)
	data, intact := unseal(sealed)
	var s storedModule
	if !ended || !intact || json.Unmarshal(bytes.TrimPrefix(data, mark), &s) != nil || s.Version != binaryVersion || len(s.Units) == 0 {
		return nil, cl.InvalidBinary
	}
	m := &Module{Type: s.Type, Linked: s.Linked, LinkOptions: string(s.LinkOptions), Refusal: s.Refusal, device: b.Driver, stored: s.Driver}
	m.encoding.Do(func() { m.encoded = slices.Clone(binary) })
	for _, stored := range s.Units {
		u := Unit{Source: string(stored.Source), Options: string(stored.Options), Binary: stored.Binary}
		for _, h := range stored.Headers {
			u.Headers = append(u.Headers, driver.Header{Name: string(h[0]), Text: string(h[1])})
		}
		m.Units = append(m.Units, u)
	}
	if s.Artifact == nil {
		return m, nil
	}
	compiled, err := artifact.Decode(s.Artifact)
	if err != nil {
		return nil, cl.InvalidBinary
	}
	m.Artifact = compiled
	return m, nil
}

func (b *Builder) loadForeign(binary []byte) (*Module, error) {
	if b.Driver == nil {
		return nil, cl.InvalidBinary
	}
	p, err := b.Driver.FromBinary(binary)
	if err != nil {
		return nil, cl.InvalidBinary
	}
	m := &Module{Type: p.BinaryType(), Units: []Unit{{Binary: binary}}, Refusal: errForeign.Error(), device: b.Driver}
	m.Linked = m.Type == cl.ProgramBinaryTypeCompiledObject || m.Type == cl.ProgramBinaryTypeLibrary
	if !m.Linked {
		m.Type = cl.ProgramBinaryTypeExecutable // some drivers say so only after a build
	}
	return m, nil
}

// seal appends a checksum, which unseal tests and removes.
func seal(data []byte) []byte {
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

func unseal(sealed []byte) (data []byte, intact bool) {
	end := len(sealed) - sha256.Size
	if end < 0 {
		return nil, false
	}
	return sealed[:end], sha256.Sum256(sealed[:end]) == [sha256.Size]byte(sealed[end:])
}
