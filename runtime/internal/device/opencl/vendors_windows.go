package opencl

// registeredDrivers knows of none, since Windows lists them by adapter in its registry.
func registeredDrivers() []string { return nil }

func tryDriver(string) (present bool, err error) { return false, nil }
