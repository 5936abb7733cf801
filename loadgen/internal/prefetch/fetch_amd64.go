package prefetch

func fetch(start, end uintptr)
