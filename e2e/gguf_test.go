//go:build e2e

package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// The types of a GGUF metadata value.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufString  uint32 = 8
	ggufArray   uint32 = 9
)

// gguf builds a model file of version 3: a header, metadata, an index of tensors, and their weights.
type gguf struct {
	metadata, index, weights bytes.Buffer
	keys, tensors            uint64
}

// putGGUF appends strings, and numbers or slices of a fixed size.
func putGGUF(to *bytes.Buffer, values ...any) {
	for _, value := range values {
		if text, isText := value.(string); isText {
			putGGUF(to, uint64(len(text)), []byte(text))
		} else if err := binary.Write(to, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func padGGUF(buffer *bytes.Buffer) { buffer.Write(make([]byte, -buffer.Len()&31)) }

func (g *gguf) set(key string, typeAndValue ...any) {
	g.keys++
	putGGUF(&g.metadata, key)
	putGGUF(&g.metadata, typeAndValue...)
}

func (g *gguf) addTensor(name string, weights []float32, shape ...uint64) {
	const float32Weights uint32 = 0
	g.tensors++
	putGGUF(&g.index, name+".weight", uint32(len(shape)), shape, float32Weights, uint64(g.weights.Len()))
	putGGUF(&g.weights, weights)
	padGGUF(&g.weights)
}

func (g *gguf) encode() string {
	var file bytes.Buffer
	putGGUF(&file, []byte("GGUF"), uint32(3), g.tensors, g.keys, g.metadata.Bytes(), g.index.Bytes())
	padGGUF(&file)
	return file.String() + g.weights.String()
}

// addVocabulary gives every byte and each known word a token, and ends with 26 words: a space and a letter.
func (g *gguf) addVocabulary(known []string) (size, firstWord uint64) {
	const normal, unknown, control, rawByte = 1, 2, 3, 6
	var texts bytes.Buffer
	var kinds []int32
	add := func(kind int32, text string) {
		putGGUF(&texts, text)
		kinds = append(kinds, kind)
	}
	add(unknown, "<unk>")
	add(control, "<s>")
	add(control, "</s>")
	for b := range 256 {
		add(rawByte, fmt.Sprintf("<0x%02X>", b))
	}
	add(normal, "▁")
	for c := '!'; c <= '~'; c++ {
		add(normal, string(c))
	}
	// The tokenizer reaches a word by way of each of its beginnings.
	added := make(map[string]bool)
	for _, word := range known {
		for ; len(word) > 1 && !added[word]; word = word[:len(word)-1] {
			added[word] = true
			add(normal, "▁"+word)
		}
	}
	firstWord = uint64(len(kinds))
	for c := 'a'; c <= 'z'; c++ {
		add(normal, "▁"+string(c))
	}
	size = uint64(len(kinds))
	g.set("tokenizer.ggml.model", ggufString, "llama")
	g.set("tokenizer.ggml.tokens", ggufArray, ggufString, size, texts.Bytes())
	g.set("tokenizer.ggml.scores", ggufArray, ggufFloat32, size, make([]float32, size))
	g.set("tokenizer.ggml.token_type", ggufArray, ggufInt32, size, kinds)
	g.set("tokenizer.chat_template", ggufString,
		"{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}")
	return size, firstWord
}

// writeTinyModel writes a one-layer llama with random weights, which llama.cpp and Ollama can
// serve, and returns its path. It says single letters until it reaches the cap, and reads any known words whole.
func writeTinyModel(t testing.TB, known ...string) string {
	t.Helper()
	const width, hidden = 64, 128
	var g gguf
	g.set("general.architecture", ggufString, "llama")
	g.set("llama.context_length", ggufUint32, uint32(2048))
	g.set("llama.embedding_length", ggufUint32, uint32(width))
	g.set("llama.feed_forward_length", ggufUint32, uint32(hidden))
	g.set("llama.block_count", ggufUint32, uint32(1))
	g.set("llama.attention.head_count", ggufUint32, uint32(2))
	g.set("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	vocabulary, firstWord := g.addVocabulary(known)

	random := rand.New(rand.NewPCG(1, 1))
	noise := func(count uint64, spread float64) []float32 {
		weights := make([]float32, count)
		for i := range weights {
			weights[i] = float32(spread * random.NormFloat64())
		}
		return weights
	}
	// The first dimension is large for every input and votes for the words: llama.cpp answers 500
	// to output that is not UTF-8, as random bytes would be.
	input, output := noise(width*vocabulary, 1), noise(width*vocabulary, 0.1)
	for token := range vocabulary {
		input[token*width], output[token*width] = 8, -4
		if token >= firstWord {
			output[token*width] = 4
		}
	}
	g.addTensor("token_embd", input, width, vocabulary)
	g.addTensor("output", output, width, vocabulary)
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.addTensor(name, slices.Repeat([]float32{1}, width), width)
	}
	for _, name := range []string{"q", "k", "v", "output"} {
		g.addTensor("blk.0.attn_"+name, noise(width*width, 0.02), width, width)
	}
	g.addTensor("blk.0.ffn_gate", noise(width*hidden, 0.02), width, hidden)
	g.addTensor("blk.0.ffn_up", noise(width*hidden, 0.02), width, hidden)
	g.addTensor("blk.0.ffn_down", noise(width*hidden, 0.02), hidden, width)
	return writeFile(t, "tiny.gguf", g.encode())
}
