package surface

import (
	"go/scanner"
	"go/token"
	"os"
	"regexp"
	"strings"
)

var variable = regexp.MustCompile(`^"HPART(_[A-Z]+)+"$`)

// Variables lists the environment variables that some Go files name.
func Variables(files []string) ([]string, error) {
	var names []string
	for _, path := range files {
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
			if kind == token.STRING && variable.MatchString(text) {
				names = append(names, strings.Trim(text, `"`))
			}
		}
	}
	return names, nil
}
