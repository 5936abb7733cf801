package judge

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/llmload/llmload/datasets/internal/words"
)

const (
	prose = "The ferry left at dawn, and by the time the fog lifted we could see the island's lighthouse. " +
		"Nobody spoke much. The cook handed round tea, and the mate checked the ropes once more. "
	chinese = "春天来了，河边的柳树发出了新芽。孩子们放学以后，在草地上放风筝，老人们坐在长椅上晒太阳，谈论着今年的收成。"
)

var times = strings.Repeat

func numbered(form string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, form, i)
	}
	return text.String()
}

func TestDegenerateOutputFails(t *testing.T) {
	for name, answer := range map[string]string{
		"NaN logits":               times("!", 16),
		"one letter":               times("G", 31),
		"one word":                 times(" the", 16),
		"one token":                times("<unk>", 8),
		"one digit":                times("0", 64),
		"blank lines":              times("\n", 64),
		"one Chinese character":    times("的", 20),
		"one emoji":                times("🙂", 20),
		"prose, then marks":        prose + times("!", 50),
		"prose, then a word":       prose + times("and ", 30) + "an",
		"prose, then dots":         prose + times(". ", 150),
		"prose, then blanks":       prose + times("\n", 300),
		"a sentence":               "Sure. " + times("I am sorry, but I cannot help with that. ", 6) + "I am sor",
		"a paragraph":              times(prose+"\n\n", 4),
		"a Chinese sentence":       chinese + times("我不知道该怎么回答。", 12),
		"a loop that recovers":     "Well, " + times("let me see, ", 40) + "the answer is seven.",
		"a loop after a long text": numbered("Step %d is done. ", 5000) + times("and so on ", 30),
		"a run inside a text":      numbered("Step %d. ", 100) + times("a", 600) + numbered("Part %d. ", 100),
		"replacement characters":   "The \ufffd\ufffd ferry \ufffd left at dawn. " + prose,
		"a short garble":           "\ufffdok",
		"broken bytes":             prose + "\xff\xfe\xfd.",
		"control characters":       prose + "\x00\x01\x02",
	} {
		if Degenerate(answer, "") != Wrong {
			t.Errorf("%s passed", name)
		}
	}
}

// Every prefix is tried, since the cap may fall anywhere.
func TestOrdinaryOutputPassesWhereverItIsCut(t *testing.T) {
	for name, answer := range map[string]string{
		"prose":    prose,
		"Chinese":  chinese + "哈哈哈哈哈哈哈哈，太好了！" + chinese,
		"Japanese": "ありがとうございます。どきどき、わくわく、いろいろな話を聞きました。ええええええ！",
		"Markdown table": "| Name | Port | Note |\n|" + times("------------|", 12) + "\n" +
			numbered("| host-%d | 8000 |"+times("  |", 10)+"\n", 12),
		"same table rows": "Seats:\n| Row | State |\n|---|---|\n" + times("| A | free |\n", 6) + "That is all.",
		"box drawing": "Result:\n┌" + times("─", 78) + "┐\n│ total" +
			times(" ", 72) + "│\n└" + times("─", 78) + "┘",
		"banner comment": "```c\n/" + times("*", 79) + "\n * parser\n " + times("*", 78) + "/\n```",
		"contents":       numbered("Chapter %d "+times(".", 60)+" 17\n", 5),
		"zero matrix":    "grid = [\n" + times("  [0, 0, 0, 0, 0, 0, 0, 0],\n", 8) + "]",
		"nested code":    numbered("if (x > %d) {\n", 12) + times("}\n", 12) + times("</div>\n", 8),
		"unrolled code":  numbered("\tif err := step%d(); err != nil {\n\t\treturn err\n\t}\n", 12),
		"JSON":           "[" + numbered(`{"id": %d, "ok": true, "tags": []}, `, 20) + "null, null, null, null]",
		"a large number": "A googol is 1" + times("0", 100) + ", and a third is 0." + times("3", 30),
		"base64": "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ" +
			times("A", 30) + "DUlEQVR42mNk",
		"a chorus": "Verse one is here.\n" + times("Let it rain, let it rain\n", 4) +
			"Na na na na na na na na, hey!",
		"excitement":      "Nooooooooooo!!!!!!!! Ha ha ha ha ha.",
		"terminal colour": numbered("\x1b[32mtest %d ok\x1b[0m\n", 5),
		"one replacement": prose + "Bad bytes show as \ufffd on screen.",
	} {
		for cut := range answer {
			for _, text := range []string{answer[:cut] + "\ufffd", answer[:cut], answer} {
				if Degenerate(text, "") == Wrong {
					t.Fatalf("%s failed as %q", name, text)
				}
			}
		}
	}
}

func TestRandomWordsPass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var text strings.Builder
		words.Fill(&text, random, 10+random.IntN(2000))
		if Degenerate(text.String(), "") != Right {
			t.Fatalf("failed %q", text.String())
		}
	}
}

func TestThisPackagesCodePasses(t *testing.T) {
	paths, _ := filepath.Glob("*.go")
	for _, path := range append(paths, "../../../LICENSE") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for start := 0; start+300 < len(text); start += 97 {
			if part := strings.ToValidUTF8(string(text[start:start+300]), ""); Degenerate(part, "") != Right {
				t.Errorf("%s: failed %q", path, part)
			}
		}
	}
}
