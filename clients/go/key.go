// The key that keeps a bot's name its own from run to run.

package backnine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// savedKey reads the user's key file, and first makes it if there is none.
func savedKey() (string, error) {
	folder := os.Getenv("XDG_CONFIG_HOME")
	if folder == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("backnine: nowhere to keep the bot's key (%w); set BACKNINE_KEY", err)
		}
		folder = filepath.Join(home, ".config")
	}
	path := filepath.Join(folder, "backnine", "key")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createKey(path); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return "", fmt.Errorf("backnine: cannot keep the bot's key (%w); set BACKNINE_KEY", err)
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if key == "" {
		return "", fmt.Errorf("backnine: the key file %s is empty; delete it, or set BACKNINE_KEY", path)
	}
	return key, nil
}

// createKey links a finished file into place, so bots that start together agree on one key.
func createKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "key-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
