package main

import (
	"errors"
	"os"
	"time"

	"github.com/hpart/hpart/internal/training/calibrate"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

// calibrateNodes measures the nodes' links, as `hpart calibrate` does, and their devices too if
// each has a budget. Contexts that are opened before forget is called know the result.
func calibrateNodes(eachDevice time.Duration) (forget func(), err error) {
	ctx, err := hpart.Open(hpart.Options{Devices: "remote"})
	if err != nil {
		return nil, err
	}
	var profile model.Profile
	nodes := time.Duration(len(ctx.Devices()))
	if eachDevice > 0 {
		profile.Devices, err = calibrate.Run(ctx, calibrate.Options{Budget: nodes * eachDevice})
	}
	if err == nil {
		profile.Cluster, err = ctx.MeasureLinks((2 + 2*nodes) * time.Second)
	}
	err = errors.Join(err, ctx.Close())
	if err != nil {
		return nil, err
	}
	data, err := profile.Encode()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "hpart-profile-")
	if err != nil {
		return nil, err
	}
	forget = func() { _ = os.Remove(file.Name()) } // the system clears its temporary files in the end
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close(), os.Setenv("HPART_PROFILE", file.Name())); err != nil {
		forget()
		return nil, err
	}
	return forget, nil
}

// usualBudget is what `hpart calibrate` spends on a device.
const usualBudget = 3 * time.Second

// shares returns each device's percentage of a launch.
func shares(report *hpart.Report) (percentages []float64) {
	for _, d := range report.Devices {
		percentages = append(percentages, d.Share)
	}
	return percentages
}
