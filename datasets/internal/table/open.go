package table

import (
	"errors"
	"os"

	"github.com/llmload/llmload/internal/text"
)

// ReadSmall returns the whole of a text file as UTF-8.
func ReadSmall(path string, maxBytes int) ([]byte, error) {
	file, _, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return text.Read(file, maxBytes)
}

// open leaves the path out of its errors. It refuses a pipe, which would block, and which a reload
// couldn't read again.
func open(path string) (file *os.File, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, errors.Unwrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errors.New("it is a folder, pipe or device: name an ordinary file")
	}
	file, err = os.Open(path)
	return file, info.Size(), errors.Unwrap(err)
}
