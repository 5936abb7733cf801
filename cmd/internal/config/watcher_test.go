package config

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHalfAFileIsNeverHandedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := write(t, filepath.Join(t.TempDir(), "c.yml"), oneProfile)
		watcher, _ := NewWatcher(path)
		write(t, path, oneTarget)
		time.AfterFunc(settleTime/2, func() { write(t, path, oneTarget+"    budget: {tokens_per_hour: 5}") })
		if !watcher.settle(t.Context(), false) || watcher.parsed.Config.Targets[0].Budget.TokensPerHour != 5 {
			t.Errorf("got %+v", watcher.parsed)
		}
		if watcher.settle(t.Context(), false) || !watcher.settle(t.Context(), true) {
			t.Error("an unchanged file must be handed out when asked for, and only then")
		}
	})
}

func TestEveryWayOfChangingAFileIsSeen(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	model := func(name string) string {
		return oneTarget + "    model: " + name + "\nprofiles: [{dataset: {path: " + elsewhere + "/rows.txt}}]"
	}
	publish := func(name string) {
		write(t, in(".."+name+"/c.yml"), model(name))
		must(t, os.Symlink(".."+name, in("..next")))
		must(t, os.Rename(in("..next"), in("..data")))
	}
	watcher, _ := NewWatcher(write(t, in("c.yml"), model("first")))
	versions, stopped := make(chan Version, 100), make(chan struct{})
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer close(stopped)
		watcher.Run(ctx, nil, func(version Version, _ chan<- error) { versions <- version })
	}()
	defer func() { stop(); <-stopped }()

	for _, step := range []struct {
		name, want string
		change     func()
	}{
		{"rewritten", "a", func() { write(t, in("c.yml"), model("a")) }},
		{"renamed over", "b", func() { must(t, os.Rename(write(t, in("next"), model("b")), in("c.yml"))) }},
		{"removed", "", func() { must(t, os.Remove(in("c.yml"))) }},
		{"linked", "c", func() { publish("c"); must(t, os.Symlink("..data/c.yml", in("c.yml"))) }},
		{"swapped as a ConfigMap is", "d", func() { publish("d") }},
		{"its dataset changed", "d", func() { write(t, filepath.Join(elsewhere, "rows.txt"), "row") }},
	} {
		step.change()
		for got, limit := "none", time.After(time.Minute); got != step.want; {
			select {
			case version := <-versions:
				if got = ""; version.Err == nil {
					got = version.Config.Targets[0].Model
				}
			case <-limit:
				t.Fatalf("%s: got the model %q, want %q", step.name, got, step.want)
			}
		}
	}
}
