// Games and their rules.

package backnine

import (
	"context"

	"backnine.example/backnine/gen/pb"
)

// Game names a game that the server has, such as "play-nine".
func Game(name string) *pb.RulesSource {
	return &pb.RulesSource{Source: &pb.RulesSource_Game{Game: name}}
}

// HouseRules is the game that the text of a rules file describes.
func HouseRules(toml string) *pb.RulesSource {
	return &pb.RulesSource{Source: &pb.RulesSource_Toml{Toml: toml}}
}

// GetRules checks a game's rules, and gives them whole, with a rules sheet.
func (c *Client) GetRules(ctx context.Context, game *pb.RulesSource) (*pb.GetRulesResponse, error) {
	return c.games().GetRules(ctx, &pb.GetRulesRequest{Rules: game})
}

// ScoreHand scores a hand such as "7 7 3 12 / 7 7 ? 0", where "?" is an unknown
// card, and says why.
func (c *Client) ScoreHand(ctx context.Context, game *pb.RulesSource, hand string) (*pb.ScoreHandResponse, error) {
	return c.games().ScoreHand(ctx, &pb.ScoreHandRequest{Rules: game, Hand: hand})
}
