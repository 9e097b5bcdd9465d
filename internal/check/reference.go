package check

import (
	"strings"

	"github.com/truce-gitops/truce/ignorediff/finding"
)

// Reference explains a kind of finding. The pages under docs/findings and the
// rules in SARIF are generated from it. Its texts are Markdown.
type Reference struct {
	ID finding.ID
	// Summary is one sentence.
	Summary string
	// Cause says when the finding is reported and what the user suffers.
	Cause  string
	Remedy string
}

// A raw string cannot hold a backquote, so the rules write <<code>>.
var codeSpans = strings.NewReplacer("<<", "`", ">>", "`")

// References returns the reference text of every kind of finding.
func References() []Reference {
	references := make([]Reference, len(rules))
	for i, r := range rules {
		references[i] = Reference{r.id, codeSpans.Replace(r.summary), codeSpans.Replace(r.cause), codeSpans.Replace(r.remedy)}
	}
	return references
}
