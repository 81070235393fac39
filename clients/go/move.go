// The moves, without their protobuf wrapping. Slots count from 0, row by row.

package backnine

import (
	"math"

	"backnine.example/backnine/gen/pb"
)

// Flip turns up a face-down card.
func Flip(slot int) *pb.Move {
	return &pb.Move{Kind: &pb.Move_Flip{Flip: &pb.Flip{Slot: index(slot)}}}
}

// DrawStock draws the stock's top card. Another decision follows.
func DrawStock() *pb.Move {
	return &pb.Move{Kind: &pb.Move_DrawStock{DrawStock: &pb.DrawStock{}}}
}

// TakeDiscard swaps the pile's top card into a slot.
func TakeDiscard(slot int) *pb.Move {
	return &pb.Move{Kind: &pb.Move_TakeDiscard{TakeDiscard: &pb.TakeDiscard{Slot: index(slot)}}}
}

// Swap swaps the drawn card into a slot.
func Swap(slot int) *pb.Move {
	return &pb.Move{Kind: &pb.Move_Swap{Swap: &pb.Swap{Slot: index(slot)}}}
}

// DiscardAndFlip puts the drawn card on the pile, and turns up a face-down card.
func DiscardAndFlip(slot int) *pb.Move {
	return &pb.Move{Kind: &pb.Move_DiscardAndFlip{DiscardAndFlip: &pb.DiscardAndFlip{Slot: index(slot)}}}
}

// Discard puts the drawn card on the pile, and does no more.
func Discard() *pb.Move { return &pb.Move{Kind: &pb.Move_Discard{Discard: &pb.Discard{}}} }

// Knock goes out, instead of drawing or after a turn.
func Knock() *pb.Move { return &pb.Move{Kind: &pb.Move_Knock{Knock: &pb.Knock{}}} }

// PassUp does no more with a power, or ends the turn without a knock.
func PassUp() *pb.Move { return &pb.Move{Kind: &pb.Move_PassUp{PassUp: &pb.Pass{}}} }

// Choose picks a card of some seat for a power, or one of your own to go with your next swap.
func Choose(seat, slot int) *pb.Move {
	return &pb.Move{Kind: &pb.Move_Choose{Choose: &pb.Choose{Seat: index(seat), Slot: index(slot)}}}
}

// index keeps a number that is out of range from wrapping round to a real slot or seat.
func index(number int) *uint32 { return new(uint32(min(uint64(number), math.MaxUint32))) }
