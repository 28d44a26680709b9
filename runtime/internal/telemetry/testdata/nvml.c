/* Stands in for NVML: a GPU that uses 1.5 J between readings, and one with no counter. */
#include <stdint.h>
#include <stdio.h>

int nvmlInit_v2(void) { return 0; }

int nvmlDeviceGetCount_v2(unsigned *count) {
	*count = 2;
	return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, uintptr_t *device) {
	*device = index + 1;
	return 0;
}

int nvmlDeviceGetName(uintptr_t device, char *name, unsigned size) {
	snprintf(name, size, "%s", device == 1 ? "New GPU" : "Old GPU");
	return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(uintptr_t device, unsigned long long *millijoules) {
	static unsigned long long total = 1ULL << 40;
	if (device != 1)
		return 3;
	*millijoules = total += 1500;
	return 0;
}
