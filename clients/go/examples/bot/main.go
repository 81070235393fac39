// A bot that always draws, and puts low cards where it does not know what lies.
package main

import (
	"context"
	"log"

	"backnine.example/backnine"
	"backnine.example/backnine/gen/pb"
)

func choose(_ context.Context, d *backnine.Decision) (*pb.Move, error) {
	if d.Allows(backnine.DrawStock()) {
		return backnine.DrawStock(), nil
	}
	for i, slot := range d.Slots() {
		if slot.Card == nil && d.Allows(backnine.Swap(i)) && d.View.Held.GetValue() <= 4 {
			d.Note = "low enough to keep"
			return backnine.Swap(i), nil
		}
	}
	return d.LegalMoves[len(d.LegalMoves)-1], nil
}

func main() {
	bot := backnine.RemoteBot{Name: "go-low", Choose: choose}
	if err := bot.Run(context.Background(), backnine.Config{}); err != backnine.ErrDrained {
		log.Fatal(err)
	}
}
