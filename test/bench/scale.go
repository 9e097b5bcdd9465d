package main

// tenfold times the job that prepare returns for size and for a tenth of it.
func (b *bench) tenfold(label string, size int, prepare func(size int) (job, error)) error {
	small, err := prepare(size / 10)
	if err != nil {
		return err
	}
	large, err := prepare(size)
	if err != nil {
		return err
	}
	costs, err := b.measure(b.rounds, small, large)
	if err != nil {
		return err
	}
	b.atMost(label+": times the time for ten times the input", b.ratio(costs[1], costs[0]), 12)
	b.atMost(label+": times the memory", costs[1].peak/costs[0].peak, 12)
	return nil
}

// forEachEngine stops at the first error.
func forEachEngine(run func(engine string) error) error {
	for _, engine := range engines {
		if err := run(engine); err != nil {
			return err
		}
	}
	return nil
}

func scaleObjects(b *bench) error {
	return forEachEngine(func(engine string) error {
		return b.tenfold(engine, manyRollouts, func(rollouts int) (job, error) {
			dir, err := b.objectsCorpus(rollouts)
			return b.generate(engine, dir, serviceName(rollouts-1)), err
		})
	})
}

func scaleApps(b *bench) error {
	return forEachEngine(func(engine string) error {
		return b.tenfold(engine, manyApps, func(apps int) (job, error) {
			dir, err := b.appsCorpus(engine, apps)
			return b.check(dir, apps), err
		})
	})
}

const manyRoutes = 1000

func scaleRoutes(b *bench) error {
	return forEachEngine(func(engine string) error {
		return b.tenfold(engine, manyRoutes, func(routes int) (job, error) {
			dir, err := b.routesCorpus(routes)
			return b.generate(engine, dir, "VirtualService"), err
		})
	})
}
