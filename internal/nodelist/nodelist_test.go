package nodelist

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for list, want := range map[string]string{
		"":                          "",
		" a, b:21000 \r\n":          "a=a[0] b:21000=b:21000[0]",
		"a/1,b,a:10998/2-3":         "a=a[1 2 3] b=b[0]",
		"fd00::1,[fd00::2]:7000/1":  "fd00::1=fd00::1[0] [fd00::2]:7000=[fd00::2]:7000[1]",
		"[fd00::1],gpu-3.lab_a.net": "fd00::1=fd00::1[0] gpu-3.lab_a.net=gpu-3.lab_a.net[0]",

		"ssh://a,ssh://me@b/1-2,c":          "a=ssh://a[0] b=ssh://me@b[1 2] c=c[0]",
		"ssh://a:10998,ssh://a:65535":       "a:10998=ssh://a:10998[0] a:65535=ssh://a:65535[0]",
		"ssh://j.doe@lab.org@a":             "a=ssh://j.doe@lab.org@a[0]",
		"ssh://me@[fe80::1%eth0]:2222/3":    "[fe80::1%eth0]:2222=ssh://me@[fe80::1%eth0]:2222[3]",
		"ssh://me@a/0,ssh://b,ssh://me@a/1": "a=ssh://me@a[0 1] b=ssh://b[0]",
	} {
		specs, err := Parse(list)
		var got []string
		for _, s := range specs {
			got = append(got, fmt.Sprintf("%s=%s%v", s.Name(), s.Entry(), s.Devices))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, %v; want %q", list, got, err, want)
		}
	}
}

func TestBadListsAreRefusedWithTheCause(t *testing.T) {
	for list, want := range map[string]string{
		"a:0": "the port", "a:65534": "the port", "a:": "the port", "a:x": "the port", "ssh://a:65536": "the port",
		":5": "host name", "a#b": "host name", "ssh://": "host name", "ssh://me@": "host name",
		"http://a": "http:// is no way", "me@a": "only after ssh://", "ssh://@a": "user name", "ssh://me:secret@a": "user name",
		"a/": "device's", "a/-1": "device's", "a/2-1": "device's", "a/0-99999999999": "device's",
		"a,a:10998": "twice", "a/0-400,b/0-400": "more than", "a,ssh://a/1": "both as", "ssh://me@a,ssh://you@a/1": "both as",
	} {
		if _, err := Parse(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want an error with %q", list, err, want)
		}
	}
}

func TestNamesHoldNoOptionOrShellText(t *testing.T) {
	lists := []string{"ssh://-v", "ssh://-oPort=1", "ssh://me@-v", "ssh://-v@a", "ssh://[-v]:22", "ssh://a%h", "ssh://a%h@b"}
	for _, r := range "`$;&|<>(){}*?!~#='\"\\\x00\x1b" {
		lists = append(lists, fmt.Sprintf("ssh://a%cb", r), fmt.Sprintf("ssh://a%cb@c", r), fmt.Sprintf("ssh://[fe80::1%%a%cb]", r))
	}
	for _, list := range lists {
		if specs, err := Parse(list); err == nil {
			t.Errorf("%q is taken for %+v", list, specs)
		}
	}
}
