// Package loadgen paces requests to LLM inference servers, and tells an Observer what became of each.
//
// A config.Config has targets, which are endpoints, and profiles, which are kinds of traffic. Engine.Prepare
// makes a Plan of it. Engine.Commit then keeps that traffic going, and Engine.Run sends a bounded Batch.
package loadgen
