package secret

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/prometheus/common/config"
)

func TestAPasswordThatIsNotUTF8IsStillASecret(t *testing.T) {
	const password = "caf\xe9-hunter2"
	path := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(path, []byte(password+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := InClient(&config.HTTPClientConfig{BasicAuth: &config.BasicAuth{PasswordFile: path}})
	if !slices.Contains(got, password) {
		t.Errorf("got %q", got)
	}
}
