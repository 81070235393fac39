package backnine

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheReadmeQuotesTheExamples(t *testing.T) {
	words := func(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }
	examples := words(must(os.ReadFile("examples/bot/main.go"))) + words(must(os.ReadFile("examples/match/main.go")))
	blocks := regexp.MustCompile("(?s)```go(.*?)```").FindAllSubmatch(must(os.ReadFile("README.md")), -1)
	if len(blocks) == 0 {
		t.Error("the README shows no code")
	}
	for _, block := range blocks {
		if !strings.Contains(examples, words(block[1])) {
			t.Errorf("no example has:%s", block[1])
		}
	}
}
