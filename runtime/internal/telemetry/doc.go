// Package telemetry observes the machine and the launches on it: the host's load, energy
// counters, and timelines of launches.
package telemetry
