package backnine

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
)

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
