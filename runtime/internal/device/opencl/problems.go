package opencl

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hpart/hpart/internal/icd"
	"github.com/hpart/hpart/internal/obstacle"
)

// listed is what Devices saw besides devices.
var listed struct {
	platforms int
	// empty names the platforms that have no device.
	empty []string
}

// Problems says why drivers that are installed give no device, since the ICD loader skips
// them without a word. A driver that has been removed, or whose hardware is absent, has
// no problem.
func Problems() []error {
	_, _ = Devices() // it keeps its answer
	libraries, limit := icd.Drivers(), obstacle.AddressSpace()
	if load() != nil { // the error of Devices says why
		if limit == nil || len(libraries) == 0 {
			return nil
		}
		return []error{limit}
	}
	var problems []error
	installed := 0
	for _, library := range libraries {
		present, err := tryDriver(library)
		if present {
			installed++
		}
		if present && err != nil {
			problems = append(problems, fmt.Errorf("the driver %s is installed, but cannot be loaded: %w", library, err))
		}
	}
	if slices.Contains(listed.empty, pocl) {
		problems = append(problems, obstacle.PoCLCache())
	}
	if len(listed.empty) > 0 || listed.platforms < installed {
		problems = append(problems, limit)
	}
	return slices.DeleteFunc(problems, func(err error) bool { return err == nil })
}

// BuildObstacle returns what may have failed a build for the device, other than the
// program, or nil.
func (d *DeviceInfo) BuildObstacle() error {
	if !poclCPU(d) {
		return obstacle.LowAddressSpace()
	}
	return errors.Join(obstacle.PoCLCache(), obstacle.LowAddressSpace())
}
