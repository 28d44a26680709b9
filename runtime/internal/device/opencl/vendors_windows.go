package opencl

func tryDriver(string) (present bool, err error) { return false, nil }
