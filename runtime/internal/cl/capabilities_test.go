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
	for _, test := range []struct{ driver, users, want string }{
		{"5.0+debian", "", "cbs"}, {"5.0", "loops", "loops"}, {"3.1+debian", "", ""}, {"7.1", "", ""},
	} {
		t.Setenv(variable, test.users)
		err := capabilitiesOf(&Device{Platform: pocl, Type: "cpu", Driver: test.driver}).BuildsWith.apply()
		if got := os.Getenv(variable); err != nil || got != test.want {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
