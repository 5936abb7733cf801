package loadgen

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// workOf is the hash of what a profile asks a target to do, and of the target's baseline. The rules learn afresh when
// it changes, which ends their alerts. So it leaves out when and how requests are sent: rates, timeouts and paths.
func workOf(to *target, of *profile) (string, error) {
	work := append(of.dataset.Work(),
		"api "+to.API,
		"baseline "+strconv.Quote(to.Baseline),
		fmt.Sprint("stream ", of.StreamsFrom(to.Target)),
		fmt.Sprint("ignore_eos ", of.Request.IgnoreEOS),
	)
	if len(of.trace.rows) > 0 {
		work = append(work, fmt.Sprint("trace ", of.trace.lengths))
	}
	if len(of.Request.ExtraBody) > 0 {
		body, err := json.Marshal(of.Request.ExtraBody)
		if err != nil {
			return "", err
		}
		work = append(work, "extra_body "+string(body))
	}
	return hashLines(work...), nil
}

// hashFor is a flow's Hash. It has the flow's own model, whether the config names that or the server does.
func (r *recipe) hashFor(model string) string { return hashLines(r.work, "model "+model) }

func hashLines(lines ...string) string {
	return strconv.FormatUint(xxhash.Sum64String(strings.Join(lines, "\n")), 16)
}
