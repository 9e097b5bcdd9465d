package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/internal/manifest"
	"github.com/truce-gitops/truce/internal/tree"
)

// IgnoreAnnotation suppresses findings. Each line of it is "ID: reason", or "ID, ID: reason".
const IgnoreAnnotation = "truce.gitops/ignore"

// parseIgnore returns the reasons by id, and what is wrong with the annotation.
func parseIgnore(object manifest.Object) (reasons map[finding.ID]string, faults []string) {
	text := tree.Text(object.Object, "metadata", "annotations", IgnoreAnnotation)
	if text == "" {
		return nil, nil
	}
	reasons = map[finding.ID]string{}
	for _, item := range ignoreItems(text) {
		ids, reason, _ := strings.Cut(item, ":")
		reason = strings.TrimSpace(reason)
		for name := range strings.SplitSeq(ids, ",") {
			switch id := finding.ID(strings.TrimSpace(name)); {
			case id.Severity() == "":
				faults = append(faults, fmt.Sprintf("%q is not a finding id", id))
			case reason == "":
				faults = append(faults, fmt.Sprintf("it gives no reason, as in \"%s: why this is safe\"", id))
			default:
				reasons[id] = reason
			}
		}
	}
	return reasons, faults
}

// Suppresses reports whether object's annotation suppresses findings with this id.
func Suppresses(object manifest.Object, id finding.ID) bool {
	if object.Unstructured == nil {
		return false
	}
	reasons, _ := parseIgnore(object)
	return reasons[id] != ""
}

// ignoreItems splits at line ends and semicolons, unless what follows goes on with a reason.
func ignoreItems(text string) []string {
	var items []string
	for line := range strings.Lines(text) {
		separator := " "
		for part := range strings.SplitSeq(line, ";") {
			part = strings.TrimSpace(part)
			head, _, hasColon := strings.Cut(part, ":")
			first, _, _ := strings.Cut(head, ",")
			looksLikeID := finding.ID(first).Severity() != "" || hasColon && strings.Contains(first, "-") && !strings.Contains(first, " ")
			switch {
			case part == "":
			case len(items) == 0 || looksLikeID:
				items = append(items, part)
			default:
				items[len(items)-1] += separator + part
			}
			separator = "; "
		}
	}
	return items
}

// definitions returns the objects that define the scope's app.
func (s *scope) definitions() []manifest.Object {
	switch {
	case s.app == nil:
		return nil
	case s.app.Origin.Set != nil:
		return []manifest.Object{s.app.Object, *s.app.Origin.Set}
	}
	return []manifest.Object{s.app.Object}
}

// annotatedReason returns why an annotation suppresses f, or "". One team's
// Rollout cannot speak for another's, so all the Rollouts at risk must agree.
func (s *scope) annotatedReason(f finding.Finding) string {
	reasonOn := func(object manifest.Object) string {
		reasons, _ := parseIgnore(object)
		return reasons[f.ID]
	}
	holders := s.definitions()
	if object := s.lookup(f.Object); object != nil {
		holders = slices.Concat([]manifest.Object{object.Object}, holders, object.scope.definitions())
	} else if settings := s.platform.ArgoCD; settings != nil && f.Object == settingsRef(settings) {
		holders = []manifest.Object{settings.Object}
	}
	for _, holder := range holders {
		if reason := reasonOn(holder); reason != "" {
			return reason
		}
	}
	var reason string
	for _, ref := range f.Rollouts {
		source := s.lookup(ref)
		if source == nil {
			return ""
		}
		if reason = reasonOn(source.Object); reason == "" {
			return ""
		}
	}
	return reason
}

// annotationNotices tells of annotations that look like suppressions and are none.
func (s *scope) annotationNotices() []Notice {
	var notices []Notice
	objects := s.definitions()
	for _, e := range s.entries {
		objects = append(objects, e.Object)
	}
	for _, object := range objects {
		_, faults := parseIgnore(object)
		for _, fault := range faults {
			notices = append(notices, Notice{object.Locate("metadata", "annotations", IgnoreAnnotation), IgnoreAnnotation + " has no effect: " + fault})
		}
	}
	return notices
}
