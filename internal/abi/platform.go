package abi

// Platform and Version stand for native code where a driver would be named: in lists of
// devices, in profiles and in sweeps.
const (
	Platform = "hpart native"
	Version  = "native 1"
)
