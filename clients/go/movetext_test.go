package backnine

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"backnine.example/backnine/gen/pb"
)

func TestRepliesAreReadAsInEveryClient(t *testing.T) {
	known := map[string]*pb.Move{}
	for slot := range 6 {
		for _, move := range []*pb.Move{Flip(slot), DrawStock(), TakeDiscard(slot), Swap(slot), DiscardAndFlip(slot), Discard(), Knock(), PassUp(), Choose(slot/2, slot%2)} {
			known[MoveText(move)] = move
		}
	}
	var cases []struct {
		Legal       []string
		Reply, Move string
	}
	if err := json.Unmarshal(must(os.ReadFile("../move-text-cases.json")), &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		var legal []*pb.Move
		for _, text := range c.Legal {
			legal = append(legal, known[text])
		}
		move, err := ParseMove(c.Reply, legal)
		if MoveText(move) != c.Move || c.Move == "" && !strings.HasSuffix(err.Error(), strings.Join(c.Legal, ", ")) {
			t.Errorf("%q gave %v, %v", c.Reply, move, err)
		}
	}
}
