package settings

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/config"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

type size struct {
	Mean int `yaml:"mean"`
}

func (s *size) SetScalar(text string) (err error) {
	s.Mean, err = strconv.Atoi(text)
	return err
}

type item struct {
	Name    string            `yaml:"name"`
	Rate    float64           `yaml:"rate"`
	Count   int               `yaml:"count"`
	Stream  bool              `yaml:"stream"`
	Timeout time.Duration     `yaml:"timeout"`
	Size    size              `yaml:"size"`
	Tags    []string          `yaml:"tags"`
	Extra   map[string]any    `yaml:"extra"`
	TLS     *config.TLSConfig `yaml:"tls"`
}

func (i *item) SetDefaults() { *i = item{Rate: 1, Stream: true} }

type file struct {
	Items []item `yaml:"items"`
}

func load(text string) (file, error) {
	var loaded file
	document, err := Parse("f.yml", []byte(text))
	if err != nil {
		return loaded, err
	}
	return loaded, document.Decode(&loaded)
}

func TestValues(t *testing.T) {
	t.Setenv("TEXT", "a: b\n- c #d")
	t.Setenv("NUMBER", "2.5")
	t.Setenv("EMPTY", "")
	for text, change := range map[string]func(*item){
		`name: 1.10`:                          func(i *item) { i.Name = "1.10" },
		`name: ${TEXT}`:                       func(i *item) { i.Name = "a: b\n- c #d" },
		`name: $${TEXT} ${1} $5`:              func(i *item) { i.Name = "${TEXT} ${1} $5" },
		`name: ${UNSET:-x}${EMPTY:-y}`:        func(i *item) { i.Name = "xy" },
		`rate: "${NUMBER}"`:                   func(i *item) { i.Rate = 2.5 },
		`rate: ${UNSET:-}`:                    func(*item) {},
		`rate:`:                               func(*item) {},
		`count: 2_000`:                        func(i *item) { i.Count = 2000 },
		`count: 2e6`:                          func(i *item) { i.Count = 2e6 },
		`count: 010`:                          func(i *item) { i.Count = 10 },
		`stream: No`:                          func(i *item) { i.Stream = false },
		`timeout: 1.5s`:                       func(i *item) { i.Timeout = 1500 * time.Millisecond },
		`timeout: 1d`:                         func(i *item) { i.Timeout = 24 * time.Hour },
		`size: 7`:                             func(i *item) { i.Size.Mean = 7 },
		`size: {mean: 7}`:                     func(i *item) { i.Size.Mean = 7 },
		`tags: one`:                           func(i *item) { i.Tags = []string{"one"} },
		`{<<: {count: 1, rate: 3}, count: 2}`: func(i *item) { i.Count, i.Rate = 2, 3 },
		"extra:\n    a: ${NUMBER}\n    b: [1, '2', null, true, 2026-01-01]": func(i *item) {
			i.Extra = map[string]any{"a": 2.5, "b": []any{1, "2", nil, true, "2026-01-01"}}
		},
	} {
		var want item
		want.SetDefaults()
		change(&want)
		got, err := load("items:\n- " + text)
		if err != nil || !reflect.DeepEqual(got.Items, []item{want}) {
			t.Errorf("%s: got %+v, %v; want %+v", text, got.Items, err, want)
		}
	}
}

func TestFaultsNameTheFileLineAndKey(t *testing.T) {
	t.Setenv("KEY", "sk-very-secret")
	bomb := []byte("a: &a [x,x,x,x,x,x,x,x,x]\n")
	for c := 'b'; c <= 'z'; c++ {
		bomb = fmt.Appendf(bomb, "%c: &%[1]c [%s]\n", c, strings.Repeat("*"+string(c-1)+",", 9))
	}
	for _, test := range []struct{ text, want string }{
		{"", "f.yml: the file is empty"},
		{"# nothing\n---\n", "f.yml: the file is empty"},
		{"items:\n- name: a\n  nmae: b", `f.yml:3: items[0].nmae: unknown key; did you mean "name"?`},
		{"items:\n- tls:\n    ca_flie: x", `f.yml:3: items[0].tls.ca_flie: unknown key; did you mean "ca_file"?`},
		{"items:\n- tls: {min_version: SSL}", "f.yml:2: items[0].tls.min_version: unknown TLS version"},
		{"items:\n- {}\n- timeout: 30", `f.yml:3: items[1].timeout: "30" is not a duration`},
		{"items:\n- rate: .nan", `items[0].rate: ".nan" is not a number`},
		{"items:\n- rate: ${KEY}", `"${KEY}" is not a number`},
		{"items:\n- count: 1.5", "not a whole number"},
		{"items:\n- count: 1e30", "out of range"},
		{"items:\n- name: ${UNSET}", "f.yml:2: items[0].name: the environment variable UNSET is not set"},
		{"items:\n- name: ${oops", "write $${"},
		{"items:\n- {name: ${KEY}}", "put quotes around"},
		{"items:\n- name: a\n  name: b", `f.yml:3: the key "name" is given twice`},
		{"items:\n  name: a", "f.yml:1: items: want a list"},
		{"items:\n-\n", "items[0]: the item is empty"},
		{"items:\n\t- name: a", "not tabs"},
		{"items: []\n---\nitems: []", "second YAML document"},
		{"items:\n- name:\u00a0a\n  rate: 1", "no-break space"},
		{strings.Repeat("-\t1\n", maxNodes+1), "holds more than"},
		{"items: &a [*a]", "f.yml:1:"},
		{string(bomb), "aliases"},
		{strings.Repeat("#", MaxBytes+1), "4 MiB"},
		{"[" + strings.Repeat("a,", maxNodes+1), "250000 values"},
		{strings.Repeat("[", 99) + strings.Repeat("]", 99), "nest deeper"},
	} {
		if _, err := load(test.text); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const text = "items:\r\n- name: café\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	local, _ := charmap.Windows1252.NewEncoder().String(text)
	for _, saved := range []string{
		text,
		"\ufeff" + text,
		wide,
		"---\n" + text + "---\n",
		"{\n\t\"items\": [{\"name\":\"café\"}]\n}",
	} {
		if got, err := load(saved); err != nil || got.Items[0].Name != "café" {
			t.Errorf("%q: got %+v, %v", saved, got, err)
		}
	}
	const want = "f.yml: line 2 is not UTF-8: save the file as UTF-8"
	if _, err := Parse("f.yml", []byte(local)); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAMissingKeyIsPlacedAtItsParent(t *testing.T) {
	document, err := Parse("f.yml", []byte("items:\n- {}\n- rate: 2\n"))
	if err != nil {
		t.Fatal(err)
	}
	const want = "f.yml:3: items[1].name: required"
	if got := document.Locate(UnderItem("items", 1, Errorf("name", "required"))); got.Error() != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
