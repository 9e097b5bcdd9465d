// Package report prints findings and the result of a check, for people and for CI.
package report

import (
	"io"

	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/internal/manifest"
)

var severityStyles = map[finding.Severity]style{finding.Error: red, finding.Warning: yellow, finding.Note: cyan}

// Findings prints findings as text, in the order given.
func Findings(w io.Writer, findings []finding.Finding) error {
	p := newPrinter(w)
	for _, f := range findings {
		p.finding("", f)
	}
	return p.Flush()
}

// finding starts with "file:line:", which editors and terminals turn into a link.
func (p printer) finding(indent string, f finding.Finding) {
	var place, object string
	if f.File != "" {
		place = p.paint(plain, manifest.Position{File: f.File, Line: f.Line}.String()) + ": "
	}
	if f.Object.Kind != "" {
		object = ": " + p.paint(plain, f.Object.String())
	}
	p.line(indent, place, p.paint(severityStyles[f.Severity], string(f.Severity)), " ", p.paint(bold, string(f.ID)), object)
	p.paragraph(indent+"  ", plain, "", f.Message)
	p.paragraph(indent+"  ", green, "Fix: ", f.Remedy)
}
