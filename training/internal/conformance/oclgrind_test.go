//go:build linux

package conformance

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hpart/hpart/internal/plain"
)

const (
	oclgrindLibrary = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
	systemVendors   = "/etc/OpenCL/vendors"
)

var platformFlag = flag.String("platform", "",
	"run TestSplitRunsOnADriver on this platform of the environment's, and not on the system's PoCL beside Oclgrind")

// oclgrindLog is where Oclgrind reports an access outside a device's copy of a buffer.
var oclgrindLog string

// TestMain adds Oclgrind to the drivers, which must be done before OpenCL is first called.
func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "conformance")
	if err == nil && *platformFlag == "" {
		err = addOclgrind(dir)
	}
	status := 1
	if err == nil {
		status = m.Run()
	}
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}

func addOclgrind(dir string) error {
	drivers, err := filepath.Glob(filepath.Join(systemVendors, "*.icd"))
	for _, driver := range drivers {
		err = errors.Join(err, os.Symlink(driver, filepath.Join(dir, filepath.Base(driver))))
	}
	if _, missing := os.Stat(oclgrindLibrary); missing != nil {
		return err
	}
	oclgrindLog = filepath.Join(dir, "oclgrind.log")
	for name, value := range map[string]string{
		"OCL_ICD_VENDORS": dir, "OCLGRIND_LOG": oclgrindLog, "OCLGRIND_NUM_THREADS": "1",
		// Its interpreter lacks instructions that the optimiser makes.
		"OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable",
	} {
		err = errors.Join(err, plain.Setenv(name, value))
	}
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "oclgrind.icd"), []byte(oclgrindLibrary+"\n"), 0o644))
}

// complaints returns what Oclgrind has reported since the last call.
func complaints() error {
	log, err := os.ReadFile(oclgrindLog)
	log = bytes.Trim(log, "\x00\n")
	if err != nil || len(log) == 0 {
		return nil
	}
	return errors.Join(fmt.Errorf("the simulator reports:\n%.600s", log), os.Truncate(oclgrindLog, 0))
}
