package tree

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Explain rewords a type error of encoding/json, which speaks of Go types.
func Explain(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong type: found %s", mismatch.Field, mismatch.Value)
	}
	return err
}
