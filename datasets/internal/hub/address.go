package hub

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/llmload/llmload/internal/weburl"
)

// Scheme starts the name of a file on the hub.
const Scheme = "hf://"

// Address is a file in a dataset repository.
type Address struct {
	owner, name, revision string
	file                  []string
}

// Parse reads hf://owner/name/file. The name may end in @revision, and the hub's own tools put
// datasets/ before the owner.
func Parse(text string) (Address, error) {
	rest, ok := strings.CutPrefix(text, Scheme)
	steps := strings.Split(strings.TrimPrefix(rest, "datasets/"), "/")
	unsafe := func(step string) bool { return step == "" || step == "." || step == ".." }
	if !ok || len(steps) < 3 || slices.ContainsFunc(steps, unsafe) {
		return Address{}, errors.New(
			"write a local path, or hf://owner/name/file for one file of a dataset on the Hugging Face hub")
	}
	name, revision, _ := strings.Cut(steps[1], "@")
	revision, err := url.PathUnescape(cmp.Or(revision, "main"))
	if err != nil || unsafe(name) || unsafe(revision) {
		return Address{}, errors.New(
			"write the repository as name or name@revision, with %2F for a slash in the revision")
	}
	return Address{owner: steps[0], name: name, revision: revision, file: steps[2:]}, nil
}

func (a Address) url() (*url.URL, error) {
	steps := []string{strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")}
	for _, step := range append([]string{"datasets", a.owner, a.name, "resolve", a.revision}, a.file...) {
		steps = append(steps, url.PathEscape(step))
	}
	location, err := weburl.Parse(strings.Join(steps, "/"))
	if err != nil {
		return nil, fmt.Errorf("HF_ENDPOINT: %w", err)
	}
	return location, nil
}

// cachePath ends as the file's name does, since that tells its format.
func (a Address) cachePath(location *url.URL) (string, error) {
	root := os.Getenv("HF_HOME")
	if root == "" {
		var err error
		if root, err = os.UserCacheDir(); err != nil {
			return "", fmt.Errorf("finding a cache folder: %w: set HF_HOME to one", err)
		}
	}
	name := strings.Map(func(char rune) rune {
		if char == '.' || char <= unicode.MaxASCII && (unicode.IsLetter(char) || unicode.IsDigit(char)) {
			return char
		}
		return '_'
	}, a.file[len(a.file)-1])
	key := sha256.Sum256([]byte(location.Host + location.EscapedPath()))
	return filepath.Join(root, "llmload", fmt.Sprintf("%x-%s", key[:12], name[max(len(name)-100, 0):])), nil
}
