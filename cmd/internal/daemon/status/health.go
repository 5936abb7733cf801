package status

// health is a state that the page can show. The worst comes first.
type health int

const (
	noReplicas health = iota
	failing
	modelsFailing
	failingChecks
	replicasFailing
	keyRefused
	spareAnswering
	missingSLO
	hanging
	someErrors
	someWrong
	ownTrouble
	backedOff
	overBudget
	losingSends
	staleReplicas
	wentBlind
	recovering
	unsure
	unjudged
	asleep
	paused
	noTraffic
	noDataYet
	// remarked is healthy too, but has something to say.
	remarked
	healthy
	// idle is last: a profile between two stages says nothing against those that succeed.
	idle
)

// The tones are classes of the style sheet. Only what has been shown to be well is good.
const (
	toneBad     = "bad"
	toneWarn    = "warn"
	toneUnknown = "unknown"
	toneGood    = "good"
)

// looks are a health's name and colour, and the kind of kept request that shows it.
type looks struct{ name, tone, kept string }

var healthLooks = [...]looks{
	noReplicas:      {"No replicas", toneBad, ""},
	failing:         {"Failing", toneBad, "failed"},
	modelsFailing:   {"Some models failing", toneBad, "failed"},
	failingChecks:   {"Failing checks", toneBad, "wrong"},
	replicasFailing: {"Some replicas failing", toneWarn, "failed"},
	keyRefused:      {"Key refused", toneWarn, "failed"},
	spareAnswering:  {"A spare is answering", toneWarn, "rerouted"},
	missingSLO:      {"Missing an SLO", toneWarn, "slow"},
	hanging:         {"Requests waiting", toneWarn, ""},
	someErrors:      {"Some errors", toneWarn, "failed"},
	someWrong:       {"Some wrong answers", toneWarn, "wrong"},
	ownTrouble:      {"Cannot probe", toneWarn, "failed"},
	backedOff:       {"Backed off", toneWarn, ""},
	overBudget:      {"Held by budget", toneWarn, ""},
	losingSends:     {"Skipping sends", toneWarn, ""},
	staleReplicas:   {"Discovery failing", toneWarn, ""},
	wentBlind:       {"Went blind", toneWarn, ""},
	recovering:      {"Recovering", toneWarn, ""},
	unsure:          {"Too few to tell", toneUnknown, ""},
	unjudged:        {"SLO not judged", toneUnknown, ""},
	asleep:          {"Asleep", toneUnknown, ""},
	paused:          {"Paused", toneUnknown, ""},
	noTraffic:       {"No traffic", toneUnknown, ""},
	noDataYet:       {"No recent data", toneUnknown, ""},
	remarked:        {"Healthy", toneGood, ""},
	healthy:         {"Healthy", toneGood, ""},
	idle:            {"Idle", toneUnknown, ""},
}

func (h health) String() string { return healthLooks[h].name }

func (h health) tone() string { return healthLooks[h].tone }

func (h health) isTrouble() bool { return h <= recovering }

func (h health) isWell() bool { return h == healthy || h == remarked }

func (h health) isErrors() bool {
	return h == failing || h == modelsFailing || h == replicasFailing || h == someErrors
}

// isLoss is for sends that told nothing of the server.
func (h health) isLoss() bool { return ownTrouble <= h && h <= losingSends }
