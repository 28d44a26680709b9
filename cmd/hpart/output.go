package main

import (
	"encoding/json"

	"github.com/urfave/cli/v2"
)

// jsonFlag is the --json flag, which c.Bool("json") reads.
func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print one JSON object", DisableDefaultText: true}
}

// printJSON writes v to standard output.
func printJSON(c *cli.Context, v any) error {
	encoder := json.NewEncoder(c.App.Writer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
