package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/llmload/llmload/loadgen"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listing(dir *Dir) (names []string) {
	for _, entry := range must(os.ReadDir(dir.Path)) {
		names = append(names, entry.Name())
	}
	return names
}

func contents(dir *Dir, name string) string {
	return string(must(os.ReadFile(filepath.Join(dir.Path, name))))
}

// writeRun writes every file of a run with a stage for each rate.
func writeRun(t *testing.T, path string, sample float64, flow loadgen.Flow, play func(*sender), rates ...float64) (*Dir, *Report) {
	t.Helper()
	dir := must(OpenDir(path))
	requests := must(OpenRequestLog(dir, true, true, sample))
	run := NewRun(Options{Kind: KindStages, Requests: requests, Config: must(json.Marshal(flow.Model))})
	for _, rate := range rates {
		meter := run.BeginStage(Load{Type: "poisson", Rate: rate})
		play(open(meter, flow))
		if err := dir.WriteStage(run, run.EndStage(meter, nil)); err != nil {
			t.Fatal(err)
		}
	}
	report := run.Report(nil)
	dropped, err := requests.Close()
	if err = errors.Join(err, dir.Write(report, true)); err != nil || dropped > 0 {
		t.Fatal(dropped, err)
	}
	return dir, report
}

func TestAServersWordsStayText(t *testing.T) {
	const words = "=HYPERLINK(\"x\");@SUM(1)\x1b[2J</pre><script>alert(1)</script>"
	refused, flow := failure(loadgen.ClassServerError), flowOf("t", words)
	refused.Message, flow.SLOs[0].Name = words, words
	dir, report := writeRun(t, t.TempDir(), 1, flow, func(s *sender) { s.send(20, success(400*ms)).send(1, refused) }, 1, 2)

	if page := contents(dir, pageFile); strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;") || strings.Contains(page, "NaN") {
		t.Error("the page has the server's markup, lacks its words, or has a point that is nowhere")
	}
	if text := report.Text(); strings.Contains(text, "\x1b") || !strings.Contains(text, "HYPERLINK") {
		t.Errorf("the text has an escape, or lacks the words: %q", text)
	}
	rows := must(csv.NewReader(strings.NewReader(contents(dir, requestRowsFile))).ReadAll())
	if message := rows[len(rows)-1][slices.Index(rows[0], "message")]; !strings.HasPrefix(message, `'=HYPERLINK("x");'@SUM`) {
		t.Errorf("a spreadsheet would run %q", message)
	}
	var last request
	lines := strings.Split(strings.TrimSpace(contents(dir, requestLinesFile)), "\n")
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &last); err != nil || last.Message != words || last.Stage != 1 || len(lines) != 42 {
		t.Errorf("the last of %d lines is %+v: %v", len(lines), last, err)
	}
}

func TestASampleKeepsEveryFailure(t *testing.T) {
	dir, _ := writeRun(t, t.TempDir(), 0.1, flowOf("t", "m"), func(s *sender) { s.send(2000, success(ms)).send(30, failure(loadgen.ClassStall)) }, 1)
	lines := contents(dir, requestLinesFile)
	if kept, failures := strings.Count(lines, `"success"`), strings.Count(lines, `"stall"`); kept < 100 || kept > 300 || failures != 30 {
		t.Errorf("%d successes and %d failures, want about 200 and 30", kept, failures)
	}
}

func TestARunRemovesOnlyAnEarlierRunsFiles(t *testing.T) {
	earlier, report := writeRun(t, t.TempDir(), 1, flowOf("t", "m"), func(s *sender) { s.send(1, success(ms)) }, 1, 2)
	for _, name := range []string{requestRowsFile, "notes.json"} {
		if err := os.WriteFile(filepath.Join(earlier.Path, name), []byte("prompt\nmine\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	dir := must(OpenDir(earlier.Path))
	if err := dir.Write(report, false); err != nil {
		t.Fatal(err)
	}
	if got, want := listing(dir), []string{"notes.json", pageFile, requestRowsFile, summaryFile}; !slices.Equal(got, want) {
		t.Errorf("the folder has %q, want %q", got, want)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := must(OpenDir(t.TempDir()))
	if err := dir.writeJSON(summaryFile, "old"); err != nil {
		t.Fatal(err)
	}
	err := dir.write(summaryFile, func(out io.Writer) error {
		must(out.Write(make([]byte, 1<<20)))
		return io.ErrShortWrite
	})
	if !errors.Is(err, io.ErrShortWrite) || contents(dir, summaryFile) != "\"old\"\n" || len(listing(dir)) != 1 {
		t.Errorf("%v left %q", err, listing(dir))
	}
	if _, err := OpenDir(filepath.Join(dir.Path, summaryFile)); err == nil || !strings.Contains(err.Error(), "--report.dir") {
		t.Errorf("a file as the folder gave %v", err)
	}
}

// The fixture is never regenerated: it stands for the reports that users keep.
func TestVersion1OpensWhole(t *testing.T) {
	var stored, again any
	path := filepath.Join("testdata", "v1")
	err := errors.Join(
		json.Unmarshal(must(os.ReadFile(filepath.Join(path, summaryFile))), &stored),
		json.Unmarshal(must(json.Marshal(must(Open(path)))), &again))
	if err != nil {
		t.Fatal(err)
	}
	var check func(at string, stored, again any)
	check = func(at string, stored, again any) {
		switch stored := stored.(type) {
		case map[string]any:
			keys, _ := again.(map[string]any)
			for key, value := range stored {
				check(at+"."+key, value, keys[key])
			}
		case []any:
			items, _ := again.([]any)
			items = append(items, make([]any, len(stored))...)
			for i, value := range stored {
				check(at+"[]", value, items[i])
			}
		default:
			if !reflect.DeepEqual(stored, again) {
				t.Errorf("%s was %v, and is read as %v", at, stored, again)
			}
		}
	}
	check("", stored, again)
}

func TestOpenRefusesWhatIsNotAReport(t *testing.T) {
	for text, want := range map[string]string{
		``:                                     "not a whole summary.json",
		`{"format_version": 1, "resu`:          "not a whole summary.json",
		`{"successes": {"count": 1}}`:          "not a summary.json from llmload",
		`{"format_version": 1, "stage": 0}`:    "give that file or its folder",
		`{"format_version": 2, "stages": "x"}`: "use a newer one",
		strings.Repeat(" ", 101):               "larger than the limit",
	} {
		if _, err := decode(strings.NewReader(text), 100); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
	if _, err := decode(bytes.NewReader([]byte("\ufeff"+`{"format_version": 1, "result": "passed"}`)), 100); err != nil {
		t.Errorf("a byte-order mark gave %v", err)
	}
}
