// Package simulator is an inference server without a model. It speaks, queues, caches and reports
// as vLLM does, and fails on request.
//
// It shares no wire code with llmload's client, so that their mistakes cannot cancel. It runs no
// goroutine of its own and works under testing/synctest if it is made inside the bubble.
package simulator
