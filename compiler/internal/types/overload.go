package types

// An overload is one signature of a builtin.
type overload struct{}
