package alerts

// lastPushName is read with the whole selector, since it keeps all of a pusher's labels.
const lastPushName = "llmload:last_push:timestamp"

// lastPush remembers each pusher for a week, since nothing else knows that one should be there. It carries its own
// value on, so it outlasts a day without Prometheus and never reads more than that.
//
// A silent process gets 0, and is no longer expected, in three cases: one of its targets has a new process of the same
// site; its site is retired; it is retired itself. New means first heard in the last ten minutes, so that a copy
// which has long run beside it does not count.
var lastPush = rule{
	record: lastPushName,
	expr: `
		timestamp(llmload_target_pushed) > time() - {{seconds "2m"}}
		or on (pushed_as, instance) 0 * (
		  last_over_time(llmload:last_push:timestamp[1d]) > 0
		  and on (pushed_as, instance) (
		    (
		      last_over_time(llmload:last_push:timestamp[1d])
		      and on (pushed_as, target) (
		        timestamp(llmload_target_pushed) > time() - {{seconds "2m"}}
		        unless on (pushed_as, instance) last_over_time(llmload_pushing[1h] offset 10m)
		      )
		    )
		    or (
		      last_over_time(llmload:last_push:timestamp[1d])
		      and on (pushed_as) min_over_time(llmload_pushing{instance=""}[5m]) == 0
		    )
		    or min_over_time(llmload_pushing[5m]) == 0
		  )
		)
		or on (pushed_as, instance) last_over_time(llmload:last_push:timestamp[1d]) > time() - {{seconds "7d"}}`,
}
