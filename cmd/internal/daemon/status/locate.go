package status

import "slices"

// extent is where in a profile's flows a symptom is.
type extent struct {
	// names is empty if it is everywhere.
	names []string
	// wholeModels says that some model has it on every replica, and isMinority that under half of the flows have it.
	wholeModels, isMinority bool
}

// locate names the models that have a symptom everywhere, then the replicas that have it for every model,
// and then each flow that is left.
func locate(readings []reading, affected map[*flow]bool) (where extent) {
	// A gateway's own symptom is that of all its backends.
	gateways := make(map[*pulse]bool)
	for f := range affected {
		if !f.Backend {
			gateways[f.pulse] = true
		}
	}
	spared := 0
	modelIsSpared, replicaIsSpared := make(map[string]bool), make(map[string]bool)
	for _, r := range readings {
		if f := r.flow; !affected[f] && !gateways[f.sender] && r.speaks() {
			spared++
			modelIsSpared[f.Model], replicaIsSpared[f.Replica] = true, true
		}
	}
	if spared == 0 {
		return where
	}
	for f := range affected {
		switch {
		case !modelIsSpared[f.Model] && f.Model != "":
			where.names, where.wholeModels = append(where.names, f.Model), true
		case f.Replica == "":
		case !replicaIsSpared[f.Replica] || f.Model == "":
			where.names = append(where.names, f.Replica)
		default:
			where.names = append(where.names, f.Model+" on "+f.Replica)
		}
	}
	slices.Sort(where.names)
	where.names, where.isMinority = slices.Compact(where.names), len(affected) < spared
	return where
}

// speaks is false for a gateway's flow while its backends speak for it.
func (r reading) speaks() bool { return !r.relayed && len(r.symptoms) > 0 }
