package remote

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/internal/nodelist"
	"github.com/hpart/hpart/internal/quantity"
)

// Settings say which nodes to use, and how.
type Settings struct {
	Specs []nodelist.Spec
	// Peers says that the nodes copy to each other without the host.
	Peers bool
	// Timeout is how long a node may be silent while it is waited for.
	Timeout time.Duration
}

// defaultTimeout outlasts the three seconds for which pocld answers nobody when
// one of its callers has left.
const defaultTimeout = 5 * time.Second

// ReadSettings takes from the environment what is not given.
func ReadSettings(list string, peers bool) (s Settings, err error) {
	s = Settings{Peers: peers, Timeout: defaultTimeout}
	list = cmp.Or(list, os.Getenv("HPART_NODES"), Inherited())
	if env.IsOff(list) {
		return s, nil
	}
	if env.IsOn(list) {
		return s, fmt.Errorf("%q does not say which nodes: list them, as ssh://node1,ssh://node2, or write off", list)
	}
	s.Specs, err = nodelist.Parse(list)
	if err != nil || len(s.Specs) == 0 {
		return s, err
	}
	var timeout time.Duration
	err = cmp.Or(env.Fill(&s.Peers, "HPART_PEERS", quantity.Switch), env.Fill(&timeout, "HPART_NODE_TIMEOUT", parseTimeout))
	s.Timeout = cmp.Or(timeout, defaultTimeout)
	return s, err
}

func parseTimeout(text string) (time.Duration, error) {
	timeout, err := quantity.Duration(text)
	if err != nil || timeout < time.Second || timeout > 24*time.Hour {
		return 0, fmt.Errorf("%q is not a time from 1s to 24h", text)
	}
	return timeout, nil
}
