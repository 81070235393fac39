package backnine

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
)

func TestAnAddressIsAURLOrAHostAndPort(t *testing.T) {
	for server, want := range map[string]string{
		"localhost:1":             "localhost:1 false",
		"localhost":               "localhost:50051 false",
		" http://127.0.0.1:2/\n":  "127.0.0.1:2 false",
		"HTTPS://golf.example":    "golf.example:443 true",
		"https://[::1]:3":         "[::1]:3 true",
		"ftp://golf.example":      "",
		"http://":                 "",
		"golf.example:port":       "",
		"golf.example:70000":      "",
		"http://golf.example/api": "",
	} {
		got := ""
		if address, secure, err := parseServer(server, false); err == nil {
			got = fmt.Sprint(address, " ", secure)
		}
		if got != want {
			t.Errorf("%q gave %q, not %q", server, got, want)
		}
	}
}

func TestCertificatesAreNeverIgnored(t *testing.T) {
	if _, secure, _ := parseServer("golf.example:1", true); !secure {
		t.Error("a bare address is plain")
	}
	if _, _, err := parseServer("http://golf.example:1", true); err == nil {
		t.Error("a plain address is accepted")
	}
}

func TestEveryReasonHasAnError(t *testing.T) {
	named := map[string]bool{"ERROR_REASON_UNSPECIFIED": true}
	ast.Inspect(must(parser.ParseFile(token.NewFileSet(), "error.go", nil, 0)), func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok {
			named[strings.TrimPrefix(name.Name, "ErrorReason_")] = true
		}
		return true
	})
	for name := range pb.ErrorReason_value {
		if !named[name] {
			t.Errorf("error.go lacks %s", name)
		}
	}
}

func TestAStrategyMayGiveUpWhenItsTimeEnds(t *testing.T) {
	decision := newDecision("m", nil, &pb.Decision{TimeLeftMs: new(uint32(10))}, nil)
	_, err := Strategy(func(ctx context.Context, _ *Decision) (*pb.Move, error) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
		return nil, ctx.Err()
	}).ask(t.Context(), decision)
	if err != errOutOfTime {
		t.Errorf("err = %v", err)
	}
}
