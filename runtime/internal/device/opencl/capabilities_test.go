package opencl

import "testing"

func TestAnUnknownDriverIsTrustedInNothing(t *testing.T) {
	if got := capabilitiesOf(&DeviceInfo{Platform: "New", Type: "cpu", Driver: "5.0"}); got != (Capabilities{}) {
		t.Errorf("got %+v", got)
	}
}

func TestPoCLBefore6IsDistrustedWithBarriersInLoops(t *testing.T) {
	for driver, want := range map[string]bool{"5.0+debian": true, "5.0": true, "3.1+debian": true, "6.0": false, "7.1": false} {
		if c := capabilitiesOf(&DeviceInfo{Platform: pocl, Type: "cpu", Driver: driver}); c.MiscompilesLoopedBarriers != want {
			t.Errorf("%s: got %+v", driver, c)
		}
	}
}

func TestPoCL5And6BuildAsyncCopiesInTheirOwnLanguage(t *testing.T) {
	const given = "-cl-mad-enable -cl-std=CL1.2"
	for _, test := range []struct{ driver, source, want string }{
		{"5.0+debian", "wait_group_events(1, &e);", "-cl-mad-enable "},
		{"6.0", "wait_group_events(1, &e);", "-cl-mad-enable "},
		{"5.0+debian", "barrier(0);", given},
		{"7.1", "wait_group_events(1, &e);", given},
	} {
		c := capabilitiesOf(&DeviceInfo{Platform: pocl, Type: "cpu", Driver: test.driver})
		if got := c.buildOptions(given, func() string { return test.source }); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestOnlyAnIntegratedGPUOfThisMachineNeedsNoStaging(t *testing.T) {
	for name, d := range map[string]*DeviceInfo{
		"integrated": {Platform: "Intel(R) OpenCL Graphics", Type: "gpu", UnifiedMemory: true},
		"discrete":   {Platform: "Intel(R) OpenCL Graphics", Type: "gpu"},
		"processor":  {Platform: pocl, Type: "cpu", UnifiedMemory: true},
		"remote":     {Platform: pocl, Type: "gpu", UnifiedMemory: true, versionText: "OpenCL 3.0 pocl-remote"},
	} {
		if got := capabilitiesOf(d).NeedsNoStaging; got != (name == "integrated") {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
