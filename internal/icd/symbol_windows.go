package icd

// symbol finds nothing: Windows lists its drivers in the registry, and has no drop-in.
func symbol(string, string) uintptr { return 0 }
