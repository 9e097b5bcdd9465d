package check

import (
	"strconv"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

// listed joins names for a sentence, and counts those past the third.
func listed[T any](items []T, name func(T) string) string {
	const most = 3
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, name(item))
	}
	if len(items) > most {
		names = append(names, counted(len(items)-most, "other"))
	}
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// kindAndName leaves out the namespace, which the finding's object already gives.
func kindAndName(ref claim.Ref) string { return ref.Kind + " " + ref.Name }
