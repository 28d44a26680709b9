package tunnel

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/nodelist"
)

func TestNamesStayArguments(t *testing.T) {
	plain := sshArguments(nodelist.Address{SSH: true, Host: "a"}, serveScript, time.Second)
	odd := sshArguments(nodelist.Address{SSH: true, User: "-v me", Host: "-v $b", Port: 7}, serveScript, time.Second)
	options, command := plain[:len(plain)-3], plain[len(plain)-1]
	if want := slices.Concat(options, []string{"-l", "-v me", "-p", "7", "--", "-v $b", command}); !slices.Equal(odd, want) {
		t.Errorf("got %q, want %q", odd, want)
	}
}

func TestScriptsPassThroughAnyLoginShell(t *testing.T) {
	for _, script := range []string{serveScript, installScript} {
		if strings.ContainsAny(script, "'\\!\n") {
			t.Errorf("csh or fish would change %s", script)
		}
	}
}

func TestOnlyAWholeProgramThatRunsIsInstalled(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("nodes run Linux")
	}
	const good, failing = "#!/bin/sh\nexit 0\n", "#!/bin/sh\nexit 1\n"
	cache := filepath.Join(t.TempDir(), "a $cache")
	for i, program := range []string{good, good[:10], failing} {
		install := exec.Command("sh", "-c", fmt.Sprintf(installScript, len(good)))
		install.Env = append(os.Environ(), "XDG_CACHE_HOME="+cache)
		install.Stdin = strings.NewReader(program)
		err := install.Run()
		files, _ := os.ReadDir(filepath.Join(cache, "hpart/bin"))
		kept, _ := os.ReadFile(filepath.Join(cache, "hpart/bin/hpart"))
		if (err == nil) != (i == 0) || len(files) != 1 || string(kept) != good {
			t.Errorf("%q gives %v, and leaves %v with %q", program, err, files, kept)
		}
	}
}
