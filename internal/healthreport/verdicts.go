// Package healthreport writes the output of "health eval" and "health test".
package healthreport

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/truce-gitops/truce/health"
	"github.com/truce-gitops/truce/internal/emit"
)

// Object is the verdict on one object.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	health.Verdict
	// Error says that the message is a failure of the script, not its answer.
	Error bool `json:"error,omitempty"`
}

// Verdicts writes objects as "text" or "json".
func Verdicts(w io.Writer, format string, objects []Object) error {
	if format == "json" {
		return emit.JSON(w, objects)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, object := range objects {
		name := object.Kind + " " + strings.TrimPrefix(object.Namespace+"/"+object.Name, "/")
		row := oneLine(name) + "\t" + cmp.Or(string(object.Status), "(no status)")
		if object.Message != "" {
			row += "\t" + oneLine(object.Message)
		}
		fmt.Fprintln(table, row)
	}
	return table.Flush()
}

// oneLine keeps text from objects and scripts from breaking the layout or
// steering a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
