package plaintext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"
)

// ExplainJSON words an error from decoding text for the person who edited it, with its
// line if the text has several.
func ExplainJSON(text []byte, err error) error {
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	var date *time.ParseError
	var offset int64
	switch {
	case errors.As(err, &syntax):
		offset = syntax.Offset
		err = fmt.Errorf("it is not JSON: %w", err)
	case errors.As(err, &mismatch):
		offset = mismatch.Offset
		err = fmt.Errorf("%s must be %s, and not the %s", mismatch.Field, describe(mismatch.Type), mismatch.Value)
	case errors.As(err, &date):
		return fmt.Errorf("the time %q must have the form 2026-12-31T23:59:00Z", date.Value)
	default:
		return err
	}
	if !bytes.Contains(bytes.TrimSpace(text), []byte("\n")) {
		return err
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")), err)
}

func describe(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt() || zero.CanUint():
		return "a whole number without a point"
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return "an array"
	}
	return "an object"
}
