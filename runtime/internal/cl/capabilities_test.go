package cl

import (
	"os"
	"testing"
)

func TestAnUnknownDriverIsTrustedInNothing(t *testing.T) {
	if got := capabilitiesOf(&Device{Platform: "New", Type: "cpu", Driver: "5.0"}); got != (Capabilities{}) {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyPoCL5GetsAnotherWorkGroupMethod(t *testing.T) {
	const variable = "POCL_WORK_GROUP_METHOD"
	const looped = "for (;;) barrier(0);"
	for _, test := range []struct{ driver, source, users, want string }{
		{"5.0+debian", looped, "", "cbs"},
		{"5.0", "do x = work_group_reduce_add(x); while (x);", "", "cbs"},
		{"5.0", "", "", "cbs"},
		{"5.0", "barrier(0); format();", "", ""},
		{"5.0", "__attribute__((reqd_work_group_size(1, 1, 1))) for (;;);", "", ""},
		{"5.0", looped, "loops", "loops"},
		{"3.1+debian", looped, "", ""},
		{"7.1", looped, "", ""},
	} {
		t.Setenv(variable, test.users)
		c := capabilitiesOf(&Device{Platform: pocl, Type: "cpu", Driver: test.driver})
		err := c.prepareBuild(func() string { return test.source })
		if got := os.Getenv(variable); err != nil || got != test.want {
			t.Errorf("%+v: got %q, %v", test, got, err)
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
		c := capabilitiesOf(&Device{Platform: pocl, Type: "cpu", Driver: test.driver})
		if got := c.buildOptions(given, func() string { return test.source }); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
