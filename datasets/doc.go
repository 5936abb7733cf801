// Package datasets supplies prompts, generated or read from files, and judges the answers to them.
//
// Load turns a Config into an immutable Dataset. Each stream of requests draws from its own Source,
// and reports back what the server counted, which is how lengths are steered with no tokenizer.
package datasets
