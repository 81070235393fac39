// Moves as words. Every client reads them alike: see clients/move-text-cases.json.

package backnine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"backnine.example/backnine/gen/pb"
)

var (
	wordOrNumber = regexp.MustCompile(`[a-z]+|-?[0-9]+(?:\.[0-9]+)?`)
	moveVerbs    = []string{"discard", "draw", "flip", "knock", "pass", "swap", "take"}
)

// MoveText is a move in words, such as "swap 3".
func MoveText(move *pb.Move) string {
	switch kind := move.GetKind().(type) {
	case *pb.Move_Flip:
		return fmt.Sprint("flip ", kind.Flip.GetSlot())
	case *pb.Move_DrawStock:
		return "draw"
	case *pb.Move_TakeDiscard:
		return fmt.Sprint("take ", kind.TakeDiscard.GetSlot())
	case *pb.Move_Swap:
		return fmt.Sprint("swap ", kind.Swap.GetSlot())
	case *pb.Move_DiscardAndFlip:
		return fmt.Sprint("discard and flip ", kind.DiscardAndFlip.GetSlot())
	case *pb.Move_Discard:
		return "discard"
	case *pb.Move_Knock:
		return "knock"
	case *pb.Move_PassUp:
		return "pass"
	case *pb.Move_Choose:
		return fmt.Sprintf("choose %d.%d", kind.Choose.GetSeat(), kind.Choose.GetSlot())
	}
	return ""
}

// ParseMove gives the legal move that a reply names, as a whole or else in its last
// line. Case and stray words do not matter, and "s 3" will do. The error lists the
// legal moves, ready to be sent back.
func ParseMove(reply string, legal []*pb.Move) (*pb.Move, error) {
	var texts []string
	var moves []phrase
	for _, move := range legal {
		texts, moves = append(texts, MoveText(move)), append(moves, readPhrase(MoveText(move)))
	}
	reply = strings.TrimSpace(reply)
	for _, part := range []string{reply, reply[strings.LastIndexByte(reply, '\n')+1:]} {
		if found := readPhrase(part).names(moves); len(found) == 1 {
			return legal[found[0]], nil
		}
	}
	shown := strings.ToValidUTF8(reply[max(len(reply)-80, 0):], "")
	return nil, fmt.Errorf("%q is not one legal move; answer with one of: %s", shown, strings.Join(texts, ", "))
}

type phrase struct {
	// words are all but the numbers. The verbs and slots are sorted, and each comes once.
	words, verbs, slots []string
}

// readPhrase takes the other numbers for cards, if some number follows "slot".
func readPhrase(text string) (read phrase) {
	var numbers []string
	all := wordOrNumber.FindAllString(strings.ToLower(text), -1)
	for at, word := range all {
		switch {
		case word[0] >= 'a':
			read.words = append(read.words, word)
		case at > 0 && all[at-1] == "slot":
			read.slots = append(read.slots, word)
		default:
			numbers = append(numbers, word)
		}
	}
	if read.slots == nil {
		read.slots = numbers
	}
	slices.Sort(read.slots)
	read.slots = slices.Compact(read.slots)
	for _, verb := range moveVerbs {
		if slices.Contains(read.words, verb) {
			read.verbs = append(read.verbs, verb)
		}
	}
	return read
}

// names gives the indexes of the moves that the phrase could stand for.
func (p phrase) names(moves []phrase) []int {
	having := func(fits func(verbs []string) bool) (found []int) {
		for at, move := range moves {
			if slices.Equal(move.slots, p.slots) && fits(move.verbs) {
				found = append(found, at)
			}
		}
		return found
	}
	if len(p.words) == 0 {
		return having(func([]string) bool { return len(p.slots) > 0 })
	}
	if len(p.words) == 1 && len(p.words[0]) == 1 {
		start := strings.Replace(p.words[0], "x", "di", 1)
		return having(func(verbs []string) bool {
			return slices.ContainsFunc(verbs, func(verb string) bool { return strings.HasPrefix(verb, start) })
		})
	}
	if exact := having(func(verbs []string) bool { return slices.Equal(verbs, p.verbs) }); exact != nil {
		return exact
	}
	// No move has more than two verbs, so a part of one is a single verb.
	return having(func(verbs []string) bool { return len(p.verbs) == 1 && slices.Contains(verbs, p.verbs[0]) })
}
