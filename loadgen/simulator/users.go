package simulator

import (
	"math/rand/v2"
	"strconv"
	"time"
)

// serveUsers adds the requests of other users, until stop is closed or the server is.
func (s *Server) serveUsers(rate float64, stop <-chan struct{}) {
	const meanPrompt, meanOutput, patience = 200, 80, 16
	random := rand.New(rand.NewPCG(s.config.Seed, uint64(rate)))
	for {
		select {
		case <-time.After(time.Duration(random.ExpFloat64() / rate * float64(time.Second))):
		case <-stop:
			return
		case <-s.closed.Done():
			return
		}
		// Users who find a long queue leave.
		if s.scheduler.occupancy().waiting < patience {
			half := s.config.MaxContext / 2
			req := &request{
				promptTokens: min(1+random.IntN(2*meanPrompt), half),
				maxReply:     min(1+random.IntN(2*meanOutput), half),
			}
			req.rendered = strconv.FormatUint(random.Uint64(), 10)
			go s.serveUser(req)
		}
	}
}

func (s *Server) serveUser(req *request) {
	g := s.newGeneration()
	defer g.timer.Stop()
	var err error
	if g.seat, err = s.scheduler.join(req.promptTokens + 1); err != nil {
		return
	}
	defer s.scheduler.leave(g.seat)
	g.request, g.reply, g.arrived = req, new(wholeReply), time.Now()
	_ = g.run(s.closed) // nobody waits for it
}
