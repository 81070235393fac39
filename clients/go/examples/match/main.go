// Plays three holes against a built-in bot, with random moves. Given
// BACKNINE_MATCH and BACKNINE_TOKEN, it plays that seat of that match instead.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"backnine.example/backnine"
	"backnine.example/backnine/gen/pb"
)

func main() {
	if err := play(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func play(ctx context.Context) error {
	client, err := backnine.Dial(backnine.Config{})
	if err != nil {
		return err
	}
	defer client.Close()

	seat, err := sit(ctx, client)
	if err != nil {
		return err
	}
	result, err := seat.Play(ctx, func(_ context.Context, d *backnine.Decision) (*pb.Move, error) {
		return d.LegalMoves[rand.N(len(d.LegalMoves))], nil
	})
	if err != nil {
		return err
	}
	fmt.Printf("seat %d of match %s: totals %v, winners %v\n", seat.Number, seat.MatchID, result.Totals, result.Winners)
	return nil
}

func sit(ctx context.Context, client *backnine.Client) (*backnine.Seat, error) {
	if id := os.Getenv("BACKNINE_MATCH"); id != "" {
		return client.Join(ctx, id, os.Getenv("BACKNINE_TOKEN"), nil)
	}
	match, err := client.CreateMatch(ctx, &pb.CreateMatchRequest{
		Rules:   backnine.Game("play-nine"),
		Players: []*pb.Player{backnine.Reserved("go"), backnine.Bot("greedy")},
		Holes:   new(uint32(3)),
	})
	if err != nil {
		return nil, err
	}
	return match.Join(ctx, 0)
}
