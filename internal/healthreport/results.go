package healthreport

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/health"
	"github.com/truce-gitops/truce/internal/emit"
)

// Counts adds up results. A case that states both engines' verdicts counts twice.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Count adds up results.
func Count(results []health.Result) Counts {
	var counts Counts
	for _, result := range results {
		switch {
		case result.Passed():
			counts.Passed++
		case result.Skipped():
			counts.Skipped++
		default:
			counts.Failed++
		}
	}
	return counts
}

// Results writes the results of suites as "text", "json" or "junit".
func Results(w io.Writer, format string, results []health.Result) error {
	switch format {
	case "json":
		return emit.JSON(w, newJSONReport(results))
	case "junit":
		return writeJUnit(w, results)
	default:
		return writeText(w, results)
	}
}

func writeText(w io.Writer, results []health.Result) error {
	var out strings.Builder
	var skips []string
	for _, result := range results {
		switch {
		case result.Skipped():
			skips = append(skips, oneLine(fmt.Sprintf("SKIP %s (%s): %v", result.File, result.Engine, result.Err)))
		case !result.Passed():
			fmt.Fprintln(&out, oneLine(fmt.Sprintf("FAIL %s:%d: %s (%s)", result.File, result.Line, result.Input, result.Engine)))
			for _, line := range difference(result) {
				fmt.Fprintln(&out, " ", line)
			}
		}
	}
	// A suite's cases are mostly skipped for one reason: say it once.
	slices.Sort(skips)
	for _, skip := range slices.Compact(skips) {
		fmt.Fprintln(&out, skip)
	}
	counts := Count(results)
	fmt.Fprintf(&out, "%d passed, %d failed, %d skipped\n", counts.Passed, counts.Failed, counts.Skipped)
	_, err := io.WriteString(w, out.String())
	return err
}

func difference(result health.Result) []string {
	got := result.Got.String()
	if result.Err != nil {
		got = "an error: " + oneLine(result.Err.Error())
	}
	return []string{"want: " + result.Want.String(), "got:  " + got}
}

type jsonReport struct {
	Counts
	Cases []jsonCase `json:"cases"`
	Skips []jsonSkip `json:"skips"`
}

type jsonCase struct {
	Input  string         `json:"input"`
	Engine health.Engine  `json:"engine"`
	Want   health.Verdict `json:"want"`
	Got    health.Verdict `json:"got"`
	OK     bool           `json:"ok"`
	Error  bool           `json:"error,omitempty"`
	File   string         `json:"file"`
	Line   int            `json:"line"`
}

type jsonSkip struct {
	Input  string        `json:"input"`
	Engine health.Engine `json:"engine"`
	Reason string        `json:"reason"`
}

func newJSONReport(results []health.Result) jsonReport {
	report := jsonReport{Counts: Count(results), Cases: []jsonCase{}, Skips: []jsonSkip{}}
	for _, result := range results {
		if result.Skipped() {
			report.Skips = append(report.Skips, jsonSkip{Input: result.Input, Engine: result.Engine, Reason: result.Err.Error()})
			continue
		}
		report.Cases = append(report.Cases, jsonCase{
			Input: result.Input, Engine: result.Engine, Want: result.Want, Got: result.Got,
			OK: result.Passed(), Error: result.Err != nil, File: result.File, Line: result.Line,
		})
	}
	return report
}
