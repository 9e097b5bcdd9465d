package main

import "fmt"

// ratio returns how many times as long a took as c.
func (b *bench) ratio(a, c cost) float64 {
	if b.byCPU {
		return a.cpu.Seconds() / c.cpu.Seconds()
	}
	return a.wall.Seconds() / c.wall.Seconds()
}

func (b *bench) atLeast(what string, got, target float64) {
	b.judge(got >= target, what, got, "at least", target)
}

func (b *bench) atMost(what string, got, target float64) {
	b.judge(got <= target, what, got, "at most", target)
}

func (b *bench) judge(met bool, what string, got float64, bound string, target float64) {
	verdict := "ok"
	if !met {
		verdict = "MISSED"
		b.missed++
	}
	fmt.Printf("  %-6s %-52s %7.2f  (%s %g)\n", verdict, what, got, bound, target)
}
