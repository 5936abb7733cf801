package canarysim

import (
	"embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

//go:embed data/*.csv
var data embed.FS

const slotSeconds, burstSeconds = 600, 10

// Each use of chance has its own stream, so that a slow-down leaves the arrivals as they were.
const (
	burstStream = iota << 56
	skewStream
	speedStream
	usersStream
	stepsStream
	sharedStream
	acceptanceStream
)

// users is the other traffic on each replica.
type users struct {
	Config
	days, bursts, lengths [][]float64
	scale                 float64 // requests a second in a slot whose rate is 1
}

// demand is that traffic at one time: a rate, and factors on the lengths.
type demand struct {
	rate, prompt, output float64
	lengths              [][]float64
}

func newUsers(c Config) (*users, error) {
	days, err1 := table("days-" + c.Shape)
	bursts, err2 := table("bursts-" + c.Mix)
	lengths, err3 := table("lengths-" + c.Mix)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, fmt.Errorf("shape is small, mid or large, and mix is conv or code: %w", err)
	}
	var prompt, output, squared float64
	for _, row := range lengths {
		n := float64(len(lengths))
		prompt, output, squared = prompt+row[0]/n, output+row[1]/n, squared+row[1]*row[1]/n
	}
	var work []float64
	for _, slot := range days {
		in, out := prompt*slot[1], output*slot[2]
		context := in*out + squared*slot[2]*slot[2]/2
		work = append(work, slot[0]*(c.B*out+c.C*context+c.D*in))
	}
	slices.Sort(work)
	return &users{c, days, bursts, lengths, c.Peak / work[len(work)*99/100]}, nil
}

// at goes in a straight line from slot to slot. Each slot replays the bursts from a place of its own.
func (u *users) at(t float64) demand {
	slot := int(t / slotSeconds)
	into := t - float64(slot*slotSeconds)
	from, to := u.days[slot%len(u.days)], u.days[(slot+1)%len(u.days)]
	column := func(i int) float64 { return from[i] + (to[i]-from[i])*into/slotSeconds }
	first := rand.New(rand.NewPCG(u.Seed, burstStream+uint64(slot))).IntN(len(u.bursts))
	burst := u.bursts[(first+int(into/burstSeconds))%len(u.bursts)][0]
	return demand{u.scale * column(0) * burst * (1 + (u.Load-1)*u.changed(t)), column(1), column(2), u.lengths}
}

func (d demand) draw(random *rand.Rand) (prompt, output int) {
	length := func(column int, factor float64) int {
		return int(math.Round(d.lengths[random.IntN(len(d.lengths))][column] * factor))
	}
	return min(max(length(0, d.prompt), 1), maxPrompt), min(max(length(1, d.output), 2), maxOutput)
}

// wander is smooth standard-normal noise, with a new value each half hour.
func wander(seed, stream uint64, t float64) float64 {
	knot, part := math.Modf(t / 1800)
	value := func(knot float64) float64 { return rand.New(rand.NewPCG(seed, stream+uint64(knot))).NormFloat64() }
	next, last := math.Sincos(part * math.Pi / 2)
	return last*value(knot) + next*value(knot+1)
}

func table(name string) (rows [][]float64, err error) {
	text, err := data.ReadFile("data/" + name + ".csv")
	if err != nil {
		return nil, err
	}
	for _, line := range strings.Fields(string(text))[1:] {
		var row []float64
		for field := range strings.SplitSeq(line, ",") {
			value, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return nil, err
			}
			row = append(row, value)
		}
		rows = append(rows, row)
	}
	return rows, nil
}
